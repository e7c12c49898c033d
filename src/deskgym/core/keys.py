"""Key names, which are PyAutoGUI's plus common spellings, and the X keysyms that they stand for."""

import unicodedata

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


def typeable(character: str) -> bool:
    """Every character is, except lone surrogates and control codes that no key produces."""
    return character in CONTROL_KEYS or unicodedata.category(character) not in ("Cc", "Cs")
