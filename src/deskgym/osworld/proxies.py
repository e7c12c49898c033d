"""The user's pool of parent proxies, in OSWorld's file format and under its names."""

import os
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from deskgym.core.errors import UsageError
from deskgym.core.validation import explain

DEFAULT_FILE = "evaluation_examples/settings/proxy/dataimpulse.json"
LOCAL_PORT = 18888
LOCAL_URL = f"http://127.0.0.1:{LOCAL_PORT}"
"""The proxy as programs in a desktop reach it."""
CHROME_FLAG = f"--proxy-server={LOCAL_URL}"
_MAX_SOCKS_BYTES = 255
_TEMPLATE = ("your_username", "your_password")
_Credential = Annotated[str, Field(pattern=r"^[^\x00-\x1f]*$")]


def _can_be_looked_up(host: str) -> str:
    host.encode("idna")  # As the socket library does. It refuses an empty or overlong label.
    return host


@dataclass
class ProxyInfo:
    """An entry of the pool. Printing it shows no credentials."""

    host: Annotated[str, Field(pattern=r"^[\w.:-]+$"), AfterValidator(_can_be_looked_up)]
    port: Annotated[int, Field(ge=1, le=65535)]
    username: _Credential | None = field(default=None, repr=False)
    password: _Credential | None = field(default=None, repr=False)
    protocol: Literal["http", "socks5"] = "http"
    failed_count: int = 0
    last_used: float = 0
    is_active: bool = True

    def __post_init__(self) -> None:
        longest = max(len((each or "").encode()) for each in (self.username, self.password))
        if self.protocol == "socks5" and longest > _MAX_SOCKS_BYTES:
            raise ValueError(f"SOCKS 5 takes a username and a password of at most {_MAX_SOCKS_BYTES} bytes")

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class ProxyPool:
    """Hands its entries out in turn. One that fails `max_failures` times in a row rests `cooldown_time` seconds."""

    def __init__(self, config_file: str | Path | None = None) -> None:
        self.proxies: list[ProxyInfo] = []
        self.current_index = 0
        self.max_failures = 3
        self.cooldown_time = 300.0
        self._lock = threading.Lock()
        if config_file:
            self.load_proxies_from_file(config_file)

    def load_proxies_from_file(self, config_file: str | Path) -> None:
        """A missing file adds nothing, and neither does an entry of OSWorld's template that nobody filled in."""
        try:
            entries = TypeAdapter(list[ProxyInfo]).validate_json(Path(config_file).read_text("utf-8-sig"))
        except FileNotFoundError:
            return
        except ValidationError as error:  # Its own text would quote the credentials.
            raise UsageError(f"{config_file}: {explain(error)}.") from None
        except (OSError, UnicodeDecodeError) as error:
            raise UsageError(f"{config_file}: {error}.") from None
        self.proxies += [entry for entry in entries if (entry.username, entry.password) != _TEMPLATE]

    def add_proxy(
        self,
        host: str,
        port: int,
        username: str | None = None,
        password: str | None = None,
        protocol: Literal["http", "socks5"] = "http",
    ) -> None:
        self.proxies.append(ProxyInfo(host, port, username, password, protocol))

    def _rests(self, proxy: ProxyInfo) -> bool:
        return proxy.failed_count >= self.max_failures and time.time() < proxy.last_used + self.cooldown_time

    def get_next_proxy(self) -> ProxyInfo | None:
        """None if the pool is empty, or all of it rests."""
        with self._lock:
            for _ in self.proxies:
                proxy = self.proxies[self.current_index % len(self.proxies)]
                self.current_index += 1
                if proxy.is_active and not self._rests(proxy):
                    if proxy.failed_count >= self.max_failures:
                        proxy.failed_count = 0
                    proxy.last_used = time.time()
                    return proxy
        return None

    def mark_proxy_failed(self, proxy: ProxyInfo) -> None:
        with self._lock:
            proxy.failed_count += 1
            proxy.last_used = time.time()

    def mark_proxy_success(self, proxy: ProxyInfo) -> None:
        with self._lock:
            proxy.failed_count = 0

    def get_proxy_dict(self, proxy: ProxyInfo) -> dict[str, str]:
        """The entry as the `proxies` of a call to requests, credentials included."""
        login = f"{quote(proxy.username, safe='')}:{quote(proxy.password or '', safe='')}@" if proxy.username else ""
        return dict.fromkeys(("http", "https"), f"{proxy.protocol}://{login}{proxy.address}")


_pool: ProxyPool | None = None
_loading = threading.RLock()


def init_proxy_pool(config_file: str | Path | None = None) -> ProxyPool:
    """Replace this process's pool by that of a file: by default, the one that `PROXY_CONFIG_FILE` names."""
    global _pool
    with _loading:
        _pool = ProxyPool(config_file or os.environ.get("PROXY_CONFIG_FILE") or DEFAULT_FILE)
        return _pool


def get_global_proxy_pool() -> ProxyPool:
    """This process's pool, loaded on first use."""
    with _loading:
        return _pool or init_proxy_pool()
