"""The step that gives a desktop a local HTTP proxy, which goes through an entry of the user's pool."""

import secrets

from deskgym.core.errors import GuestError, HarnessError, Unavailable
from deskgym.desktop.waiting import wait_for
from deskgym.osworld.context import Context
from deskgym.osworld.machine import Machine
from deskgym.osworld.parts import step
from deskgym.osworld.proxies import DEFAULT_FILE, LOCAL_PORT, LOCAL_URL, ProxyInfo, ProxyPool, get_global_proxy_pool
from deskgym.osworld.proxy_relay import Relay

_VARIABLES = {"http_proxy": LOCAL_URL, "https_proxy": LOCAL_URL, "no_proxy": "localhost,127.0.0.1,::1"}
_INSTALL = "apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install --yes tinyproxy-bin"


def _pool() -> ProxyPool:
    pool = get_global_proxy_pool()
    if not pool.proxies:
        raise Unavailable(f"The task needs a proxy: list yours in the file PROXY_CONFIG_FILE, or in {DEFAULT_FILE}.")
    return pool


def _answers(machine: Machine, host: str, port: int) -> bool:
    return not machine.execute(["timeout", "30", "bash", "-c", ': </dev/tcp/"$0"/"$1"', host, str(port)]).returncode


def _reachable(pool: ProxyPool, machine: Machine | None) -> ProxyInfo:
    """The next entry that takes a connection from the machine, or else the host. A dead one would fail the agent."""
    failures = []
    for _ in pool.proxies:
        if (entry := pool.get_next_proxy()) is None:
            break
        try:
            if machine is None:
                Relay(pool, entry).dial().close()
            elif not _answers(machine, entry.host, entry.port):
                raise ConnectionError("the desktop cannot connect to it")
            return entry
        except OSError as error:
            pool.mark_proxy_failed(entry)
            failures.append(f"{entry.address}: {error}")
    raise HarnessError(f"No proxy of the pool works: {'; '.join(failures) or 'all are resting after failures'}.")


def _start_tinyproxy(context: Context, entry: ProxyInfo, password: str) -> None:
    machine = context.machine
    if machine.execute("command -v tinyproxy", shell=True).returncode:
        command = ["sudo", "-S", "-p", "", "sh", "-c", _INSTALL]
        done = context.desktop.run(command, stdin=f"{password}\n".encode(), timeout=600)
        if done.returncode:
            raise GuestError(f"Could not install tinyproxy: {done.stderr.decode(errors='replace').strip()[-500:]}")
    login = f"{entry.username}:{entry.password or ''}@" if entry.username else ""
    upstream = f"{entry.protocol} {login}{entry.address}"
    settings = f"Port {LOCAL_PORT}\nListen 127.0.0.1\nMaxClients 256\nUpstream {upstream}\n"
    path = f"/tmp/tinyproxy-{secrets.token_hex(8)}.conf"
    machine.write_file(path, settings.encode())
    try:
        # Its output is dropped, since it may quote the credentials.
        if machine.execute(f"tinyproxy -c {path} >/dev/null 2>&1", shell=True).returncode:
            raise GuestError(f"tinyproxy refused the settings of the proxy {entry.address}.")
        wait_for(lambda: _answers(machine, "127.0.0.1", LOCAL_PORT), "tinyproxy to listen", 30)
    finally:
        machine.execute(["rm", "-f", path])


@step(web=lambda _: True, prepare=lambda *_: _pool())
def proxy(context: Context, *, client_password: str = "") -> None:
    if context.proxy:
        return
    pool, machine = _pool(), context.machine
    if machine.platform != "Linux":
        raise Unavailable(f"The proxy cannot be set up on {machine.platform}.")
    # Only a desktop that speaks OSWorld's protocol, and so cannot forward a port, is ever given the credentials.
    if hasattr(context.desktop, "machine"):
        _start_tinyproxy(context, _reachable(pool, machine), client_password or context.password)
    else:
        context.relay = Relay(pool, _reachable(pool, None))
        context.desktop.listen(LOCAL_PORT, context.relay.connect)
    lines = "".join(f"export {name}={value} {name.upper()}={value}\n" for name, value in _VARIABLES.items())
    machine.write_file("~/.bashrc", (machine.read_file("~/.bashrc") or b"") + f"\n{lines}".encode())
    context.proxy = True
