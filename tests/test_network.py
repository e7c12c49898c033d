"""Outbound access and the proxy. Whatever has a network runs in `host`, and so reaches only the test's servers."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from api_tasks import note_task
from helpers import alive, descendants, shell
from network_world import HOST, INTRANET, LINK_LOCAL, SECRET, SITE, USER, world

from deskgym.container import network
from deskgym.container.jobs import SEARCH_PATH
from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import DesktopLost, HarnessError, HostError, Unavailable, UsageError
from deskgym.desktop.waiting import wait_for
from deskgym.grading import engine
from deskgym.osworld import loader, proxies
from deskgym.osworld.assets import Assets
from deskgym.osworld.context import Context
from deskgym.osworld.machine import Machine
from deskgym.osworld.parts import STEPS
from deskgym.osworld.proxy_relay import Relay
from deskgym.osworld.steps.proxy import proxy

ONLINE = DesktopSpec(network=True, width=640, height=480)
CURL = "curl -sg --max-time 20"
ENTRY = {"host": "127.0.0.1", "port": 3128, "username": USER, "password": SECRET}
# The test's host reaches a server of the test at each.
CLOSED = [HOST, "172.17.0.1", "127.0.0.1", "0.0.0.0", "[::1]", "home.test", f"[::ffff:{HOST}]", "[2001:db8::1]"]
CLOSED += [LINK_LOCAL, "2852039166", "0xa9.0xfe.0xa9.0xfe", "[::ffff:a9fe:a9fe]", "metadata.test", "100.100.100.200"]


@pytest.fixture(scope="module")
def places(provider):
    if os.geteuid():
        pytest.skip("only root can start a desktop inside a network namespace of the test's own")
    if not shutil.which("ip", path=SEARCH_PATH):
        pytest.skip("the test's network is made with iproute2, which is not installed")
    with world() as made:
        yield made


@pytest.fixture
def host(places):
    places[0].seen.clear()
    return places[0]


@pytest.fixture
def internet(places):
    places[1].seen.clear()
    return places[1]


@pytest.fixture
def pool(tmp_path, monkeypatch):
    """Writes the pool's file, as Windows would, and loads it."""

    def load(*entries):
        (tmp_path / "pool.json").write_text(json.dumps(entries, indent=1), "utf-8-sig", newline="\r\n")
        return proxies.init_proxy_pool()

    monkeypatch.setenv("PROXY_CONFIG_FILE", str(tmp_path / "pool.json"))
    monkeypatch.setattr(proxies, "_pool", None)
    return load


def carriers():
    return [pid for pid, command in descendants(os.getpid()).items() if command.startswith("slirp4netns")]


def context_of(desktop, folder):
    return Context(Machine.of(desktop), folder, Assets("task"))


@pytest.fixture(scope="class")
def online(places, provider):
    with places[0](provider.start, ONLINE) as desktop:
        yield desktop


class TestOnline:
    def test_sites_are_reached_by_name_and_address(self, online):
        for site in (SITE, "site.test", INTRANET, "wiki"):
            assert shell(online, f"{CURL} http://{site}/") == "internet", site
        assert shell(online, "echo ping | socat -t 20 -,readbytes=5 UDP:198.51.100.2:7,readbytes=5") == "ping\n"

    def test_the_host_and_link_local_addresses_are_not(self, online, host, internet):
        for address in (*CLOSED, "[fe80::1%25wire]"):
            assert host(subprocess.getoutput, f"{CURL} --noproxy '*' http://{address}/") in ("host", "internet")
        host.seen.clear()
        internet.seen.clear()
        for address in (*CLOSED, "[fe80::1%25tap0]", "192.0.2.2", "192.0.2.3", "192.0.2.9"):
            for option in ("", "--interface tap0"):
                if not (option and address in ("127.0.0.1", "0.0.0.0", "[::1]", "home.test")):  # These would time out.
                    assert shell(online, f"{CURL} {option} http://{address}/; echo $?", root=True) == "7\n", address
        assert host.seen == internet.seen == []

    def test_nor_do_datagrams_reach_them(self, online, host, internet):
        addresses = f"{HOST} {LINK_LOCAL} 192.0.2.2 192.0.2.3 255.255.255.255 198.51.100.255 224.0.0.1 {SITE}"
        send = "socat -u - UDP-DATAGRAM:$to:7,broadcast,so-bindtodevice=tap0"
        shell(online, f"for to in {addresses}; do printf $to | {send}; done", root=True)
        wait_for(lambda: SITE in internet.seen, "the last datagram", 20)
        assert (host.seen, internet.seen) == ([], [SITE])

    def test_root_inside_cannot_change_that(self, online, host):
        sockets = "'AF_PACKET, SOCK_RAW' 'AF_INET, SOCK_RAW, 255' 'AF_NETLINK, SOCK_RAW, 12'"  # 12 is the firewall's.
        trial = f'for kind in {sockets}; do python3 -c "from socket import *; socket($kind)" 2>&1 | tail -1; done'
        online.write_file("/tmp/trial", trial.encode())
        for wrapper in ("", "unshare --user --keep-caps"):
            assert shell(online, f"{wrapper} sh /tmp/trial", root=True).count("[Errno") == 3
        down = "import fcntl, socket; fcntl.ioctl(socket.socket(), 0x8914, b'tap0'.ljust(40, bytes(1)))"
        for wrapper in ("", "unshare --user --keep-caps"):
            assert "PermissionError" in shell(online, f'{wrapper} python3 -c "{down}"', root=True)
        assert shell(online, f"unshare --user --net {CURL} http://{HOST}/; echo $?", root=True) == "7\n"
        assert host.seen == []

    def test_a_desktops_ports_are_not_offered_to_others(self, online, host):
        online.launch(["socat", "TCP-LISTEN:8000,fork", "SYSTEM:echo mine"])
        wait_for(lambda: shell(online, "socat -u TCP:192.0.2.100:8000 -") == "mine\n", "the server", 20)
        listening = host(subprocess.getoutput, "ss -Hltnp")
        assert ":3128" in listening
        assert "slirp" not in listening

    def test_the_proxy_step_skips_a_dead_entry_and_hides_the_credentials(self, online, host, internet, pool, tmp_path):
        dead, _ = pool(ENTRY | {"port": 9}, ENTRY).proxies
        context = context_of(online, tmp_path)
        for _ in range(2):
            host(proxy, context)
        assert (context.proxy, dead.failed_count) == (True, 1)
        internet.files["big"] = os.urandom(3 << 20)
        script = f"""{CURL} -d +form http://site.test/; {CURL} --proxytunnel http://site.test/; echo
            {CURL} http://site.test/big | md5sum; {CURL} http://{LINK_LOCAL}/; env; cat .bashrc"""
        said = online.run(["bash", "-ic", script]).stdout.decode()
        assert said.startswith(f"internet+forminternet\n{hashlib.md5(internet.files['big']).hexdigest()}")
        assert f"may not reach {LINK_LOCAL}" in said
        assert said.count("\nHTTPS_PROXY=http://127.0.0.1:18888\n") == said.count("export https_proxy") == 1
        assert host.seen == ["parent site.test:80"] * 3
        assert SECRET not in said

    def test_a_proxy_that_stops_in_mid_episode_is_an_error(self, online, host, pool, tmp_path, monkeypatch):
        monkeypatch.setattr("deskgym.osworld.steps.proxy.LOCAL_PORT", 18889)  # The test above has the usual one.

        def visit(times):
            return shell(online, f"{CURL} -x 127.0.0.1:18889" + " http://site.test/" * times)

        (entry,) = pool(ENTRY).proxies
        scenario = loader.task(note_task(proxy=True, network=True), tmp_path / "note.json", None).scenario(0)
        host(scenario.setup[0], online)
        for port, times in (9, 2), (3128, 1), (9, 2):
            entry.port = port
            assert visit(times).count("The parent proxy failed.") == times * (port == 9)
        assert engine.judge(scenario, engine.collect(scenario, online, "done")).score == 0
        visit(1)
        with pytest.raises(HarnessError, match="failed during the episode"):
            engine.collect(scenario, online, "done")

    def test_a_desktop_whose_network_dies_is_lost(self, online):
        (carrier,) = carriers()
        os.kill(carrier, signal.SIGKILL)
        with pytest.raises(DesktopLost, match="the network was killed"):
            wait_for(lambda: not online.processes(), "the desktop to end", 30)


def test_a_remote_desktop_gets_tinyproxy(provider, host, internet, pool, tmp_path):
    """A sandbox stands in for the machine, and the test's site for its package archive."""
    if not (program := shutil.which("tinyproxy")):
        pytest.skip("tinyproxy is not installed")
    control = "Package: tinyproxy-bin\nVersion: 1\nArchitecture: all\nMaintainer: test\nDescription: proxy\n"
    host.sh(f"""cd {tmp_path}; install -D {program} p/usr/bin/tinyproxy; mkdir p/DEBIAN
        printf '{control}' > p/DEBIAN/control; dpkg-deb --build p p.deb > /dev/null""")
    package = (tmp_path / "p.deb").read_bytes()
    index = f"{control}Filename: p.deb\nSize: {len(package)}\nSHA256: {hashlib.sha256(package).hexdigest()}\n"
    absent = ["InRelease", "Release", *(f"Packages.{kind}" for kind in ("xz", "bz2", "lzma", "gz", "lz4", "zst"))]
    internet.files |= {"p.deb": package, "Packages": index.encode()} | dict.fromkeys(absent, b"")
    pool(ENTRY | {"host": SITE, "port": 9}, ENTRY | {"host": SITE})
    with host(provider.start, ONLINE) as desktop:
        source = "deb [trusted=yes lang=none] http://site.test/ ./"
        shell(desktop, f"rm -f /etc/apt/sources.list.d/*; echo '{source}' > /etc/apt/sources.list", root=True)
        desktop.machine = Machine(desktop)
        host(proxy, context_of(desktop, tmp_path), client_password="password")
        assert shell(desktop, f"{CURL} -p -x 127.0.0.1:18888 http://site.test/") == "internet"
        assert "parent site.test:80" in internet.seen
        assert shell(desktop, f"grep -rlsF '{SECRET}' /tmp .bashrc") == ""


def test_an_ordinary_user_gets_the_same_network_and_it_ends_with_the_desktop(host):
    if not all(map(os.path.exists, ("/usr/bin/python3", "/usr/bin/newuidmap", "/etc/subuid", "/etc/subgid"))):
        pytest.skip("this machine is not set up for ordinary users")
    script = f"for to in site.test {HOST} {LINK_LOCAL}; do {CURL} http://$to/; echo $?; done"
    command = ["unshare", "--mount", sys.executable, Path(__file__).with_name("network_user.py"), script]
    with host(subprocess.Popen, command, stdout=subprocess.PIPE, text=True) as process:
        started = wait_for(lambda: carriers() or process.poll() is not None, "the network to start")
        assert process.stdout.read() == "internet0\n7\n7\n"
    assert not any(map(alive, started))


def test_a_missing_program_is_named(provider, host, monkeypatch, tmp_path):
    assert [each.level for each in provider.diagnose() if each.subject == "network"] == ["ok"]
    monkeypatch.setattr(network, "SEARCH_PATH", str(tmp_path))
    with pytest.raises(HostError, match="apt-get install slirp4netns nftables"):
        host(provider.start, ONLINE)
    assert [each.level for each in provider.diagnose() if each.subject == "network"] == ["warning"]


def ask(host, pool, request, relay=None):
    with host((relay or Relay(pool, pool.proxies[0])).connect) as connection:
        connection.sendall(request.encode())
        return connection.makefile("rb").read().decode()


@pytest.mark.parametrize("protocol", ["http", "socks5"])
@pytest.mark.parametrize("line", ["GET http://site.test/", "CONNECT site.test:80"])
def test_the_relay_logs_in_and_counts_failures(host, internet, pool, caplog, protocol, line):
    request = f"{line} HTTP/1.1\r\nHost: site.test\r\n\r\n" + "GET / HTTP/1.0\r\n\r\n" * ("CONNECT" in line)
    assert ask(host, pool(ENTRY | {"protocol": protocol}), request).endswith("internet")
    assert "Proxy-Authorization" not in internet.seen[0]
    wrong = pool(ENTRY | {"protocol": protocol, "password": "mistyped"})
    relay = Relay(wrong, wrong.proxies[0])
    for _ in range(3):
        relay.check()
        assert wrong.get_next_proxy()
        assert ask(host, wrong, request, relay).startswith("HTTP/1.1 502")
    a_site_could_say_so = protocol == "http" and "GET" in line
    with nullcontext() if a_site_could_say_so else pytest.raises(HarnessError, match="episode: it refused the cred"):
        relay.check()
    assert wrong.get_next_proxy() is None
    assert "refused the credentials" in caplog.text
    assert "mistyped" not in caplog.text


def test_the_relay_passes_on_nothing_that_a_desktop_may_not_reach(host, pool):
    entries = pool(ENTRY)
    for address in (*CLOSED, "[fe80::1]", "LOCALHOST.", "a.localhost", "127.1", "127.0.0.1."):
        for line in (f"GET http://{address}/", f"CONNECT {address}:80"):
            assert ask(host, entries, f"{line} HTTP/1.1\r\nHost: site.test\r\n\r\n").startswith("HTTP/1.1 403"), line
    for line in ("GET http://site.test@127.0.0.1/", "GET /", "GET http://%31.0.0.1/", "TRACE http://site.test/", "?"):
        assert ask(host, entries, f"{line} HTTP/1.1\r\nHost: site.test\r\n\r\n").startswith("HTTP/1.1 40"), line
    assert (host.seen, entries.proxies[0].failed_count) == ([], 0)
    two = "".join(f"GET http://{site}/ HTTP/1.1\r\nHost: {site}\r\n\r\n" for site in ("site.test", "127.0.0.1"))
    assert ask(host, entries, two).endswith("internet")
    assert host.seen == ["parent site.test:80"]


def test_a_pool_of_dead_entries_is_a_harness_error(host, pool, tmp_path):
    pool(ENTRY | {"port": 9})
    with pytest.raises(HarnessError, match=r"127\.0\.0\.1:9: .*refused"):
        host(proxy, context_of(object(), tmp_path))


def test_entries_take_turns_and_rest(pool):
    entries = pool(ENTRY | {"note": "ignored"}, {"host": "second.test", "port": "8080"})
    first, second = entries.proxies
    assert proxies.get_global_proxy_pool() is entries
    assert [entries.get_next_proxy() for _ in range(3)] == [first, second, first]
    for _ in range(3):
        entries.mark_proxy_failed(first)
    assert [entries.get_next_proxy() for _ in range(2)] == [second, second]
    first.last_used -= 300
    assert entries.get_next_proxy() is first
    assert SECRET not in repr(first)
    assert entries.get_proxy_dict(first)["https"] == "http://ann:s3cr3t%21pass@127.0.0.1:3128"


def test_without_a_pool_the_task_is_skipped(pool):
    for _ in ("no file", "the template"):
        with pytest.raises(Unavailable, match="PROXY_CONFIG_FILE"):
            STEPS["proxy"].prepare(Assets("task"), {})
        pool(ENTRY | {"username": "your_username", "password": "your_password"})
    pool(ENTRY)
    assert STEPS["proxy"].prepare(Assets("task"), {})


@pytest.mark.parametrize("fault", [{"port": 0}, {"host": "a..b"}, {"protocol": "ftp"}, {"password": SECRET + "\n"}])
def test_a_bad_file_names_its_field_and_no_password(pool, fault):
    with pytest.raises(UsageError, match=rf"pool\.json: 1\.{next(iter(fault))}: ") as raised:
        pool(ENTRY, ENTRY | fault)
    assert SECRET not in str(raised.value)


def test_a_password_that_socks_cannot_carry_is_refused(pool):
    with pytest.raises(UsageError, match="at most 255 bytes"):
        pool(ENTRY | {"protocol": "socks5", "password": "é" * 128})
