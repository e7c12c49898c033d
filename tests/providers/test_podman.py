"""Our image on real Podman, through Docker's API. It is imported from the sandbox's, and kept between runs."""

import os
import subprocess
import sys
import uuid
from contextlib import ExitStack, closing

import pytest
from helpers import by_commit, cli, report, shell
from network_world import HOST, LINK_LOCAL, SITE, world
from not_linux import elsewhere
from own_podman import STORE, podman
from own_ray import needs_root
from reruns import GESTURES, STARVING, rerun, small_host

import deskgym
from deskgym.container.engine import Engine
from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import DesktopLost, HostError
from deskgym.image import archives, engine_store, recipe
from deskgym.image.engine_store import EngineStore
from deskgym.providers import load_provider
from deskgym.runs.folder import RunFolder

pytestmark = [pytest.mark.alone, pytest.mark.lengthy, pytest.mark.timeout(1200), needs_root]


@pytest.fixture(scope="module")
def imported(provider, tmp_path_factory):
    with podman(STORE) as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTAINER_HOST", address)
        if not (engine := load_provider("podman")).has_image(provider.prepare()):
            engine.clean(images=True)
            file = tmp_path_factory.mktemp("image") / "an image.tar"
            assert cli("image", "export", file).returncode == 0
            assert cli("image", "import", file, "--provider", "podman").stdout.strip() == provider.prepare()
            file.unlink()


@pytest.fixture
def engine(imported, monkeypatch):
    with podman(STORE) as address:
        monkeypatch.setenv("CONTAINER_HOST", address)
        yield (started := Engine("podman"))
        with started.api() as api:
            assert not api.containers(all=True)


def test_it_conforms(engine):
    said = cli("doctor", "--provider", "podman").stdout
    assert [line.partition(":")[0] for line in said.splitlines() if not line.startswith("ok")] == [
        "warning disk limit"
    ], said
    assert "ok      clean-up" in said


def test_the_smoke_solutions_pass_from_a_host_that_is_not_linux(engine, tmp_path, request):
    tasks = [task.id for task in deskgym.load_tasks("smoke")]
    tasks = tasks if request.config.getoption("--every-case") else by_commit().sample(tasks, 2)
    flags = ("--agent", "solution", "--workers", 2, "--out", tmp_path)
    done = elsewhere("run", *tasks, *flags, DOCKER_HOST=os.environ["CONTAINER_HOST"])
    assert RunFolder(tmp_path).manifest().settings.provider == "docker"
    assert [each["score"] for each in report(tmp_path)["episodes"]] == [1] * len(tasks), done.stderr


def test_the_agent_has_root_but_not_the_daemon_and_a_container_killed_from_outside_is_named(engine):
    with closing(load_provider("podman").start_bare(DesktopSpec(memory_mib=512))) as desktop:
        assert (
            shell(desktop, "echo password | sudo -Sp '' id -u; pgrep -f 'Xvf[b]|guest[.]engine'; ls /sys/class/net")
            == "0\nlo\n"
        )
        assert desktop.run(["python3", "-c", "b'x' * (600 << 20)"]).returncode == -9
        detaching = b"\x10\x11" * (4 << 20)
        desktop.write_file("keys", detaching)
        assert desktop.read_file("keys") == detaching
        with engine.api() as api:
            api.kill(f"{desktop.name}-agent")
        engine.wait(f"{desktop.name}-agent")
        with pytest.raises(DesktopLost, match="-agent ended with status 137"):
            desktop.run(["true"])


def test_drags_work_and_the_disk_is_an_ordinary_one(imported):
    rerun(GESTURES, "-k", "drag or test_disk", provider="podman")


def test_a_kill_for_memory_is_an_error_only_if_it_was_the_hosts(imported):
    with small_host():
        rerun(STARVING, provider="podman")


def test_clean_removes_the_containers_of_a_process_that_was_killed_with_its_watchdog(engine):
    owner = "import os, deskgym.providers.conformance as c, deskgym.providers as p, deskgym.core.leases as l\n"
    owner += "p.load_provider('podman').start_bare(c.DesktopSpec()); l._watchdog._process.kill(); os._exit(0)"
    subprocess.run([sys.executable, "-c", owner], check=True)
    with closing((provider := load_provider("podman")).start_bare(DesktopSpec())) as living:
        assert len([each for each in provider.clean() if "container" in each]) == 1
        assert shell(living, "echo up") == "up\n"


def test_layers_are_built_through_the_api_alone_and_keep_nothing_of_the_host(engine, monkeypatch, tmp_path):
    monkeypatch.setattr(engine_store, "BASE_IMAGE", archives.tag(recipe.layers()))
    monkeypatch.setenv("https_proxy", "http://ann:secret@127.0.0.1:9")
    made = {"build.sh": f'# {uuid.uuid4()}\necho "$https_proxy" | cut -c-10 > /made'.encode()}
    store = EngineStore(engine, [first := recipe.Layer("test", "Testing", made, 1, network=True)])
    assert store.build() == store.contents()
    with engine.api() as api:
        assert "secret" not in str(api.inspect_image(store.tag))
    with (tmp_path / "product").open("wb") as file:
        store.produce(recipe.Layer("product", "Making", {"build.sh": b"echo noise; cat /made >&3"}, 1), file)
    assert (tmp_path / "product").read_text() == "http://ann\n"
    failing = recipe.Layer("failing", "Failing", {"build.sh": b"cat /made; ls / | grep -c deskgym; exit 1"}, 1)
    with pytest.raises(HostError, match=r"(?s)failed in its failing layer.*http://ann\n0$"):
        EngineStore(engine, [first, failing]).build()
    assert f"the image {store.tag}" in load_provider("podman").clean()
    assert store.contents() is None and EngineStore(engine).contents()
    with pytest.raises(HostError, match=r"absent:1 is missing, and cannot be pulled"):
        engine.pull("docker.io/library/absent:1")


def test_with_the_network_a_desktop_reaches_sites_but_not_the_host_or_metadata(imported, monkeypatch):
    with ExitStack() as cleanup:
        host, _ = cleanup.enter_context(world())
        service = podman(STORE)
        monkeypatch.setenv("CONTAINER_HOST", host(service.__enter__))
        cleanup.push(service)
        desktop = cleanup.enter_context(host(load_provider("podman").start_bare, DesktopSpec(network=True)))
        reached = {
            it: not desktop.run(["curl", "-m5", f"http://{it}/"]).returncode
            for it in (SITE, HOST, LINK_LOCAL, "10.0.2.2")
        }
        assert [address for address, answered in reached.items() if answered] == [SITE]
        assert "not permitted" in shell(desktop, "nft flush ruleset", root=True)


SERVER = """
import os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from PIL import Image
Image.new("RGB", (8, 8)).save("/tmp/screen.png")
class Routes(BaseHTTPRequestHandler):
    def do_GET(self):
        facts = [open("/System.qcow2").read(), os.access("/System.qcow2", os.W_OK)]
        facts += [os.environ["RAM_SIZE"], os.environ["KVM"]]
        answers = {"/screenshot": open("/tmp/screen.png", "rb").read(), "/platform": b"Windows"}
        answers["/facts"] = repr(facts).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answers.get(self.path, b'{"width": 1920, "height": 1080}'))
    do_POST = do_GET
HTTPServer(("", 5000), Routes).serve_forever()
"""


def test_in_osworlds_api_podman_means_its_machine_in_a_container_with_ports_on_the_loopback(engine, tmp_path):
    """A small server stands in for the container that boots the disk."""
    import httpx
    from desktop_env.desktop_env import DesktopEnv

    from deskgym.providers.machines.contained import RUNNER

    (disk := tmp_path / "a disk: ü.qcow2").write_text("the disk")
    with engine.api() as api:
        made = api.create_container(archives.tag(recipe.layers()), ["python3", "-c", SERVER])
        api.commit(made, *RUNNER.split(":"))
        api.remove_container(made)
    try:
        with (
            DesktopEnv("podman", path_to_vm=str(disk), os_type="Windows", require_a11y_tree=False) as env,
            engine.api() as api,
        ):
            facts = httpx.get(f"http://{env.vm_ip}:{env.server_port}/facts", trust_env=False).text
            assert facts == repr(["the disk", False, "4096M", "N"])
            (first,) = api.containers()
            assert {(port["IP"], port["PrivatePort"]) for port in first["Ports"]} == {
                ("127.0.0.1", it) for it in (5000, 8006, 8080, 9222)
            }
            for _ in range(2):
                env.reset()
            assert [each["Id"] == first["Id"] for each in api.containers(all=True)] == [False]
    finally:
        with engine.api() as api:
            api.remove_image(RUNNER)
