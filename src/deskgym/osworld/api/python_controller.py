"""OSWorld's `PythonController`."""

import functools
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from deskgym.core.actions import Ask, Code, Done, Fail, Input, SystemAction, Wait
from deskgym.core.errors import ActionError, GuestError
from deskgym.core.observation import Element, Protocol
from deskgym.env import acting
from deskgym.env.parsing import parse
from deskgym.osworld.api.actions import special, unwrapped
from deskgym.osworld.api.links import Address, Link, Live, live_port
from deskgym.osworld.machine import Machine
from deskgym.osworld.parts import Object
from deskgym.osworld.protocol import script_replies

P = ParamSpec("P")
T = TypeVar("T")
PREFIX = "import pyautogui; import time; pyautogui.FAILSAFE = False; {command}"
logger = logging.getLogger("desktopenv.pycontroller")
_STOP_AT_EDGE = "import pyautogui; pyautogui.STOP_AT_EDGE = True\n"


def _or_none(method: Callable[P, T]) -> Callable[P, T | None]:
    """As in OSWorld, what the desktop refuses is None. A desktop that is lost raises."""

    @functools.wraps(method)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T | None:
        try:
            return method(*arguments, **keywords)
        except GuestError as error:
            logger.error("%s failed: %s", method.__name__, error)
            return None

    return call


class Controller:
    """What both controllers know of their machine. Reading a port of a hosted desktop opens that port."""

    vm_ip = Live[str](lambda self: self.link.host)
    server_port = live_port("server_port")
    http_server = Live(lambda self: f"http://{self.vm_ip}:{self.server_port}")

    def __init__(self, vm_ip: str | Link, **ports: int) -> None:
        self.link: Link = Address(vm_ip, **ports) if isinstance(vm_ip, str) else vm_ip

    @property
    def machine(self) -> Machine:
        return self.link.machine


class PythonController(Controller):
    """Nothing is sent twice, so `retry_times` and `retry_interval` have no effect."""

    def __init__(self, vm_ip: str | Link, server_port: int = 5000, pkgs_prefix: str = PREFIX) -> None:
        super().__init__(vm_ip, server_port=server_port)
        self.pkgs_prefix = pkgs_prefix
        self.retry_times, self.retry_interval = 3, 5
        self.observed: Sequence[Element] | None = None
        """The tree that element ids in actions refer to."""
        self.protocol: Protocol = "deskgym"
        """With `osworld`, nothing settles between the calls of a script."""
        self.acted = 0.0
        """When the last action ended, before it settled."""

    @_or_none
    def get_screenshot(self) -> bytes:
        return self.machine.desktop.screenshot()

    @_or_none
    def get_accessibility_tree(self) -> str:
        return self.machine.accessibility_tree()

    @_or_none
    def get_terminal_output(self) -> str | None:
        return self.machine.terminal_output()

    def get_file(self, file_path: str) -> bytes | None:
        return self.machine.read_file(file_path)

    @_or_none
    def execute_python_command(self, command: str) -> Object:
        return script_replies.command(self.machine.execute_python(self._source(command)))

    def _source(self, command: str) -> str:
        return command if self.pkgs_prefix == PREFIX else self.pkgs_prefix.format(command=command)

    def execute_action(self, action: object) -> None:
        if not special(action):
            self.perform(action)

    def perform(self, action: object) -> str:
        """Do an action and settle. Returns why it failed, or nothing. Only a malformed dictionary raises."""
        action, desktop = unwrapped(action), self.machine.desktop
        parsed = parse(action) if isinstance(action, Mapping) else None
        try:
            for earlier, each in enumerate(parsed or parse(action)):
                if isinstance(each, Done | Fail):
                    raise ActionError("Only the exact words DONE and FAIL end an episode.")
                if isinstance(each, Ask):
                    raise ActionError("Nobody answers questions here.")
                if isinstance(each, SystemAction):
                    raise ActionError(f"There are no {each.type} actions here.")
                if earlier and not isinstance(each, Wait):
                    self.catch_up()
                try:
                    acting.perform(self._ready(each), desktop, self.protocol)
                finally:  # Code that failed may have done something first.
                    self.acted = time.monotonic()
                    desktop.settle()
        except ActionError as error:
            logger.warning("The action failed: %s", error)
            return str(error)
        return ""

    def catch_up(self) -> None:
        """Wait for late reactions to the last action, since the next was chosen without a look at them."""
        if self.protocol == "deskgym":
            acting.catch_up(None, self.machine.desktop)

    def _ready(self, action: Input | Code | Wait) -> Input | Code | Wait:
        if isinstance(action, Code):
            return Code(source=_STOP_AT_EDGE + self._source(action.source))
        if isinstance(action, Wait):
            return action
        desktop = self.machine.desktop
        if isinstance(point := getattr(action, "target", None), tuple):  # OSWorld's pointer stops at the edge.
            inside = tuple(min(max(value, 0), size - 1) for value, size in zip(point, desktop.size, strict=True))
            action = action.model_copy(update={"target": inside})
        return acting.locate(action, desktop, self.observed)

    def run_python_script(self, script: str) -> Object:
        try:
            return script_replies.python(self.machine.run_python(script))
        except GuestError as error:
            return script_replies.python_failure(error)

    def run_bash_script(self, script: str, timeout: float = 30, working_dir: str | None = None) -> Object:
        try:
            done = self.machine.run_bash(script, timeout, working_dir)
        except GuestError as error:
            return script_replies.bash("") | {"error": str(error)}
        return script_replies.bash(done.stdout, done.returncode)

    @_or_none
    def start_recording(self) -> None:
        self.machine.start_recording()

    @_or_none
    def end_recording(self, dest: str | Path) -> None:
        Path(dest).write_bytes(self.machine.end_recording())

    def get_vm_platform(self) -> str:
        return self.machine.platform

    def get_vm_machine(self) -> str:
        return self.machine.processor()

    @_or_none
    def get_vm_screen_size(self) -> dict[str, int] | None:
        return _size(self.machine.desktop.size)

    @_or_none
    def get_vm_window_size(self, app_class_name: str) -> dict[str, int] | None:
        return _size(self.machine.window_size(app_class_name))

    @_or_none
    def get_vm_wallpaper(self) -> bytes | None:
        return self.machine.wallpaper()

    @_or_none
    def get_vm_desktop_path(self) -> str:
        return self.machine.desktop_path()

    @_or_none
    def get_vm_directory_tree(self, path: str) -> dict[str, Any]:
        return self.machine.directory_tree(path)


def _size(size: tuple[int, int] | None) -> dict[str, int] | None:
    return {"width": size[0], "height": size[1]} if size else None
