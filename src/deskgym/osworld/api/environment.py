"""OSWorld's `DesktopEnv`."""

import logging
import os
import time
from typing import Any, Literal, Self

import gymnasium

from deskgym.core.desktop import PASSWORD
from deskgym.core.errors import SessionWrecked, during
from deskgym.env.making import desktop_spec
from deskgym.env.staging import SETUP_SETTLE_SECONDS
from deskgym.osworld.api import settings, tasks
from deskgym.osworld.api.actions import SPACES, special
from deskgym.osworld.api.links import PORTS, Address, Link, Live, live_port
from deskgym.osworld.api.loaded_task import LoadedTask
from deskgym.osworld.api.providers import HostedProvider, create_vm_manager_and_provider
from deskgym.osworld.api.python_controller import PythonController
from deskgym.osworld.api.setup_controller import SetupController
from deskgym.osworld.parts import Object
from deskgym.osworld.protocol.provider import password as remote_password
from deskgym.osworld.proxies import get_global_proxy_pool
from deskgym.providers.clouds.aws import AwsProvider

MAX_RETRIES = 5
logger = logging.getLogger("desktopenv.env")


class DesktopEnv(LoadedTask, gymnasium.Env[Any, Any]):
    """A `gymnasium.Env` in name only, as OSWorld's is. A fault of the harness raises, and is never a score."""

    link: Link
    vm_ip = Live[str](lambda self: self.link.host)
    server_port, chromium_port, vnc_port, vlc_port = map(live_port, PORTS)
    network = False
    last_error = ""
    """Why the last action was not done, or empty."""

    def __init__(
        self,
        provider_name: str | None = None,
        region: str | None = None,
        path_to_vm: str | None = None,
        snapshot_name: str = "init_state",
        action_space: str = "pyautogui",
        cache_dir: str = "cache",
        screen_size: tuple[int, int] | None = None,
        headless: bool = False,
        require_a11y_tree: bool = True,
        require_terminal: bool = False,
        os_type: str = "Ubuntu",
        enable_proxy: bool = False,
        client_password: str = "",
        *,
        network: bool | None = None,
    ) -> None:
        if action_space not in SPACES:
            raise tasks.Malformed(f"Unknown action space {action_space!r}. There are {', '.join(SPACES)}.")
        if forced := os.environ.get(settings.FORCED_PROVIDER):
            provider_name, path_to_vm, snapshot_name = forced, os.environ.get(settings.FORCED_PATH), "init_state"
        self.provider_name = provider_name or ("vmware" if path_to_vm else settings.OUR_IMAGE)
        self.region, self.snapshot_name, self.headless, self.os_type = region, snapshot_name, headless, os_type
        self.action_space: Any = action_space
        self.cache_dir_base = cache_dir
        self.screen_size = self.screen_width, self.screen_height = screen_size or settings.screen_size()
        self.require_a11y_tree, self.require_terminal = require_a11y_tree, require_terminal
        self.enable_proxy = enable_proxy
        usual = {"remote": remote_password(), "aws": AwsProvider.password}.get(self.provider_name, PASSWORD)
        self.client_password = client_password or usual
        self.network = settings.network() if network is None else network
        self._traj_no, self._step_no = -1, 0
        self.action_history = []

        self.manager, self.provider = create_vm_manager_and_provider(self.provider_name, region)
        self.is_environment_used = bool(path_to_vm) and self.provider.starts_used
        if isinstance(self.provider, HostedProvider):
            self.provider.spec = desktop_spec(self.screen_size, network=self.network)
            self.provider.password = self.client_password
        self.path_to_vm = path_to_vm or self.manager.get_vm_path(
            os_type=os_type, region=region, screen_size=self.screen_size
        )
        try:
            self._start_emulator()
        except BaseException:
            self.close()
            raise

    def _start_emulator(self) -> None:
        self.provider.start_emulator(self.path_to_vm, self.headless, self.os_type)
        link = self.provider.link if isinstance(self.provider, HostedProvider) else None
        for name in ("vm_ip", *PORTS):
            vars(self).pop(name, None)
        if link and link is getattr(self, "link", None):
            return
        self.link = link or Address.parse(self.provider.get_ip_address(self.path_to_vm))
        self.controller = PythonController(self.link)
        self.setup_controller = SetupController(
            self.link,
            cache_dir=self.cache_dir_base,
            client_password=self.client_password,
            screen_width=self.screen_width,
            screen_height=self.screen_height,
        )

    def _revert_to_snapshot(self) -> None:
        path = self.provider.revert_to_snapshot(self.path_to_vm, self.snapshot_name)
        if path and path != self.path_to_vm:
            self.manager.delete_vm(self.path_to_vm, self.region)
            self.manager.add_vm(path, self.region)
            self.manager.occupy_vm(path, os.getpid(), self.region)
            self.path_to_vm = path

    def _save_state(self, snapshot_name: str | None = None) -> None:
        self.provider.save_state(self.path_to_vm, snapshot_name or self.snapshot_name)

    def close(self) -> None:
        self.is_environment_used = True
        self.provider.stop_emulator(self.path_to_vm)
        self._drop_folder()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> Literal[False]:
        self.close()
        return False

    @property
    def _foreign(self) -> bool:
        """Whether deskgym did not make the machine, and so cannot know what it runs and reaches."""
        return not (isinstance(self.provider, HostedProvider) and self.provider.link) or self.provider_name == "remote"

    @property
    def _online(self) -> bool:
        return self._foreign or self.network

    def reset(self, task_config: Object | None = None, seed: object = None, options: object = None) -> Object:  # type: ignore[override]
        """A task that is faulty or `Unavailable` is refused before the desktop is touched."""
        hosted = isinstance(self.provider, HostedProvider) and self.provider.link
        if task_config is not None:
            file = tasks.checked(task_config, "task_config", self.setup_controller.is_custom)
            windows = self._foreign or self.os_type.lower() == "windows"
            tasks.require(file, self._assets(file.id), network=self._online, windows=windows)
        self._traj_no += 1
        self._step_no, self.last_error = 0, ""
        self.action_history.clear()
        # Any use counts: a program may have changed the desktop through a controller or a port.
        if self.is_environment_used or (hosted.started if hosted else self._traj_no):
            self._revert_to_snapshot()
            self._start_emulator()
        self.is_environment_used = self.current_use_proxy = False
        if task_config is not None:
            self._set_task_info(task_config)
            self.is_environment_used = bool(self.config)
            with during("setup"):
                self._set_up(proxy=self._online and self.enable_proxy and file.proxy)
        elif self.evaluator:
            self._new_folder()
        return self._get_obs()

    def _set_up(self, *, proxy: bool) -> None:
        if proxy and not get_global_proxy_pool().proxies:
            logger.warning("The task asks for a proxy, but PROXY_CONFIG_FILE lists none. It connects directly.")
        elif proxy:
            self.setup_controller.setup([{"type": "proxy", "parameters": {"client_password": self.client_password}}])
            self.current_use_proxy = self.is_environment_used = True
        self.setup_controller.setup(self.config, self.current_use_proxy)
        for failure in self.setup_controller.context.failed_commands:
            logger.warning("In the set-up: %s", failure)
        self.controller.machine.desktop.settle(limit=SETUP_SETTLE_SECONDS)

    def _get_obs(self) -> Object:
        return {
            "screenshot": self.controller.get_screenshot(),
            "accessibility_tree": self.controller.get_accessibility_tree() if self.require_a11y_tree else None,
            "terminal": self.controller.get_terminal_output() if self.require_terminal else None,
            "instruction": self.instruction,
        }

    def step(self, action: Any, pause: float | None = None) -> tuple[Object, int, bool, Object]:  # type: ignore[override]
        """Every step settles. It observes no sooner than `pause` seconds after the action, or twice that for WAIT."""
        self._step_no += 1
        self.action_history.append(action)
        self.is_environment_used, self.last_error = True, ""
        word, began = special(action), time.monotonic()
        info: Object = {word.lower(): True} if word in ("DONE", "FAIL") else {}
        try:
            if info or self.action_space == "autoglm_computer_use":
                self.controller.machine.desktop.settle()
            else:
                self.last_error = self.controller.perform(word or action)
        except SessionWrecked as wreck:
            self.last_error, info = str(wreck), info or {"wrecked": True}
        until = began + 2 * (pause or 0) if word == "WAIT" else max(began, self.controller.acted) + (pause or 0)
        time.sleep(max(0, until - time.monotonic()))
        return self._get_obs(), 0, bool(info), info

    def render(self, mode: str = "rgb_array") -> Any:
        """PNG bytes, despite the name of the mode."""
        if mode != "rgb_array":
            raise ValueError(f"Unsupported render mode {mode!r}.")
        return self.controller.get_screenshot()

    @property
    def vm_platform(self) -> str:
        return self.controller.get_vm_platform()

    @property
    def vm_screen_size(self) -> dict[str, int] | None:
        return self.controller.get_vm_screen_size()

    @property
    def vm_machine(self) -> str:
        return self.controller.get_vm_machine()

    def start(self) -> None:
        """For programs written against OSWorld's second class, which starts its machine here."""
        self._start_emulator()
