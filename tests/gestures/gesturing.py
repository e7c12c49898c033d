"""An agent at a desktop, who makes the same gestures as typed actions or as PyAutoGUI scripts without sleeps."""

from contextlib import suppress

from deskgym.core.actions import Click, Drag, Press, Selector, Type
from deskgym.core.errors import GuestError
from deskgym.desktop import setup
from deskgym.desktop.elements import matching
from deskgym.desktop.waiting import find_window, focus, wait_for
from deskgym.env.acting import locate

HOME = "/home/user"
NAMES = [f"case{number:02}" for number in range(1, 21)]
"""The tests on one desktop get these in order."""
SECONDS = 20


def named(name, role=None, index=None):
    return Selector(name=name, role=role, index=index)


def click(target, role=None):
    return Click(target=named(target, role) if role else target)


def double_click(target, role=None):
    return click(target, role).model_copy(update={"count": 2})


def right_click(target, role=None):
    return click(target, role).model_copy(update={"button": "right"})


def drag(start, target):
    return Drag(start=start, target=target)


def keys(shortcut):
    return Press(keys=shortcut.split("+"))


def write(text):
    return Type(text=text)


def _call(action):
    match action:
        case Click(target=point, button="right"):
            return f"pyautogui.rightClick{point}"
        case Click(target=point, count=count):
            return f"pyautogui.{'doubleClick' if count == 2 else 'click'}{point}"
        case Drag(start=start, target=target):
            return f"pyautogui.moveTo{start}\npyautogui.dragTo{target}"
        case Press(keys=pressed):
            return f"pyautogui.hotkey{pressed}"
        case Type(text=text):
            return f"pyautogui.write({text!r})"


class Agent:
    def __init__(self, env, form, name):
        self._env, self.desktop, self._form = env, env.desktop, form
        self.name = name
        """A word for this test's files and texts, which no other test on the desktop has."""

    def do(self, *actions):
        """One turn, with no wait inside it. The agent aims at what it sees before the turn."""
        for action in actions:
            for place in (getattr(action, "start", None), getattr(action, "target", None)):
                if isinstance(place, Selector):
                    self.sees(place)
        turn = [locate(action, self.desktop, None) for action in actions]
        error = self._env.step("\n".join(map(_call, turn)) if self._form == "script" else turn)[0]["error"]
        assert not error, error

    def clicks(self, *targets):
        """A turn for each, as on the way through a menu."""
        for target in targets:
            self.do(click(target))

    def wait_for(self, condition, what):
        return wait_for(condition, what, SECONDS, on=self.desktop)

    def sees(self, target, role=None):
        """Waits for an element, and returns it."""
        selector = target if isinstance(target, Selector) else named(target, role)
        found = self.wait_for(lambda: matching(selector, self.desktop.elements()), repr(selector))
        return found[selector.index or 0]

    def shows(self, selector):
        return bool(matching(selector, self.desktop.elements()))

    def window(self, title):
        return self.wait_for(lambda: find_window(self.desktop, title), f"the window {title!r}")

    def switch_to(self, title):
        focus(self.desktop, self.window(title))
        self.desktop.settle()

    def expect(self, read, wanted):
        """`read()` comes to give `wanted`. Until then, a file that it reads may be missing."""

        def is_right():
            with suppress(GuestError):
                return read() == wanted

        with suppress(GuestError):  # The assertion says more.
            self.wait_for(is_right, "the effect")
        found = read()
        assert found == wanted, f"{found!r} is not {wanted!r}"

    def text(self, path):
        return self.desktop.read_file(path).decode()

    def listing(self, folder):
        return [entry.path for entry in self.desktop.list_files(folder, recursive=True)]

    def open_by_mouse(self, folder, file):
        """In GTK's dialog."""
        self.do(click(named(folder, "label", 0)))
        self.do(double_click(named(file, "table-cell", 0)))

    def save_by_mouse(self, folder, file):
        """In GTK's dialog. Only the name is typed."""
        self.do(keys("ctrl+a"), write(file))
        self.do(click(named(folder, "label", 0)))
        self.do(click("Save", "push-button"))

    def copy_in_editor(self, text):
        """Copies a text in another application, and comes back."""
        self._in_editor(f"{self.name}-source.txt", text, keys("ctrl+a"), keys("ctrl+c"))

    def paste_in_editor(self):
        """Pastes in another application, and comes back with the text."""
        self._in_editor(file := f"{self.name}-pasted.txt", "", keys("ctrl+v"), keys("ctrl+s"))
        return self.wait_for(lambda: self.text(f"/tmp/{file}"), "the pasted text").strip()

    def _in_editor(self, file, text, *actions):
        (before,) = (window for window in self.desktop.windows() if window.active)
        self.desktop.write_file(f"/tmp/{file}", text.encode())
        setup.start("gedit", f"/tmp/{file}", window=file)(self.desktop)
        self.do(*actions)
        focus(self.desktop, before)
        self.desktop.settle()
