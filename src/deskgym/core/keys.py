"""Key names, which are PyAutoGUI's plus common spellings, and the X keysyms that they stand for."""

import re
import unicodedata
from collections.abc import Iterable
from html.entities import name2codepoint
from string import ascii_lowercase, digits

from deskgym.core.errors import nearest

_ALIASES = {
    "Return": "enter return",
    "Tab": "tab",
    "space": "space",
    "BackSpace": "backspace",
    "Delete": "delete del",
    "Escape": "esc escape",
    "Insert": "insert",
    "Home": "home",
    "End": "end",
    "Prior": "pageup pgup page_up",
    "Next": "pagedown pgdn page_down",
    "Up": "up arrowup",
    "Down": "down arrowdown",
    "Left": "left arrowleft",
    "Right": "right arrowright",
    "Shift_L": "shift shiftleft",
    "Shift_R": "shiftright",
    "Control_L": "ctrl ctrlleft control",
    "Control_R": "ctrlright",
    "Alt_L": "alt altleft option optionleft",
    "Alt_R": "altright optionright",
    "Super_L": "win winleft super meta command cmd",
    "Super_R": "winright",
    "Menu": "apps menu",
    "Caps_Lock": "capslock",
    "Num_Lock": "numlock",
    "Scroll_Lock": "scrolllock",
    "Pause": "pause",
    "Print": "print printscreen prntscrn prtsc prtscr",
    "Help": "help",
    "Clear": "clear",
    "Select": "select",
    "Execute": "execute",
    "KP_Add": "add",
    "KP_Subtract": "subtract",
    "KP_Multiply": "multiply",
    "KP_Divide": "divide",
    "KP_Decimal": "decimal",
    "KP_Separator": "separator",
    "Henkan": "convert",
    "Muhenkan": "nonconvert",
    "Mode_switch": "modechange",
    "Kanji": "kanji",
    "Katakana": "kana",
    "Hangul": "hangul hanguel",
    "Hangul_Hanja": "hanja",
    "Hangul_Jeonja": "junja",
    "yen": "yen",
    "XF86Back": "browserback",
    "XF86Forward": "browserforward",
    "XF86Favorites": "browserfavorites",
    "XF86HomePage": "browserhome",
    "XF86Reload": "browserrefresh",
    "XF86Search": "browsersearch",
    "XF86Stop": "browserstop",
    "XF86Launch1": "launchapp1",
    "XF86Launch2": "launchapp2",
    "XF86Mail": "launchmail",
    "XF86AudioMedia": "launchmediaselect",
    "XF86AudioNext": "nexttrack",
    "XF86AudioPrev": "prevtrack",
    "XF86AudioPlay": "playpause",
    "XF86AudioStop": "stop",
    "XF86AudioLowerVolume": "volumedown",
    "XF86AudioRaiseVolume": "volumeup",
    "XF86AudioMute": "volumemute",
    "XF86Sleep": "sleep",
    "VoidSymbol": "accept final fn",  # PyAutoGUI lists these; X has no such keys.
}

KEYSYMS = {
    **{alias: keysym for keysym, aliases in _ALIASES.items() for alias in aliases.split()},
    **{f"f{number}": f"F{number}" for number in range(1, 25)},
    **{f"num{digit}": f"KP_{digit}" for digit in range(10)},
}

CONTROL_KEYS = {"\n": "enter", "\r": "enter", "\t": "tab", "\b": "backspace", "\x1b": "esc", "\x7f": "delete"}
_SIGN_NAMES = """
exclam quotedbl numbersign dollar percent ampersand apostrophe parenleft parenright asterisk plus comma minus period
slash colon semicolon less equal greater question at bracketleft backslash bracketright asciicircum underscore grave
braceleft bar braceright asciitilde
"""
# X's and browsers' names for keys, and other spellings, in lower case and without separators.
_KEYS = {
    **{keysym.lower().replace("_", ""): name for name, keysym in reversed(KEYSYMS.items())},
    **dict(zip(_SIGN_NAMES.split(), "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", strict=True)),
    **{name: name for name in KEYSYMS},
    "kpenter": "enter",
    "numpadenter": "enter",
    **{f"{prefix}{sign}": sign for prefix, signs in (("key", ascii_lowercase), ("digit", digits)) for sign in signs},
    **{f"numpad{digit}": f"num{digit}" for digit in digits},
    **{f"{side}{name}": f"{name}{side}" for side in ("left", "right") for name in ("ctrl", "shift", "alt", "win")},
    "controlleft": "ctrl",
    "controlright": "ctrlright",
    "metaleft": "win",
    "backquote": "`",
    "quote": "'",
    "metal": "win",
    "metar": "winright",
    "windows": "win",
    "spacebar": "space",
    "altgr": "altright",
    "ins": "insert",
    "equals": "=",
    "dash": "-",
    "contextmenu": "menu",
    "eurosign": "€",
}


def key(name: str) -> str:
    """Our name for a key. One that is unknown is left for the action to refuse."""
    if len(name) == 1:
        return name
    if known := _KEYS.get(re.sub(r"[ _-]", "", name.lower())):
        return known
    letter = name2codepoint.get(name.replace("diaeresis", "uml").replace("circumflex", "circ"))
    return chr(letter) if letter else name


def keys(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """From `ctrl+S` or a list. In a combination a capital is the plain key, without Shift."""
    written = [given] if isinstance(given, str) else given or ()
    names = [name.strip() or name for each in written for name in re.findall(r"(?:^|\+)(\+|[^+]+)", each)]
    return tuple(key(name.lower() if len(names) > 1 and len(name) == 1 else name) for name in names)


def typeable(character: str) -> bool:
    """Every character is, except lone surrogates and control codes that no key produces."""
    return character in CONTROL_KEYS or unicodedata.category(character) not in ("Cc", "Cs")


def typeable_text(text: str) -> str:
    """Return the text, or raise `ValueError` if no key types one of its characters."""
    for character in set(text):
        if not typeable(character):
            raise ValueError(f"no key types U+{ord(character):04X}")
    return text


def known_key(name: str) -> str:
    """Return our name for a key, or raise `ValueError` with the nearest one."""
    if len(ours := name.lower() if name.lower() in KEYSYMS else key(name)) == 1:
        return typeable_text(ours)
    if ours not in KEYSYMS:
        raise ValueError(f"unknown key {name[:40]!r}.{nearest(name[:40].lower(), KEYSYMS)}")
    return ours
