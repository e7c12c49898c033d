"""The one life cycle, through each cloud's real SDK against a stand-in at its wire."""

import json
import os
import random
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from fake_guest import FakeGuest
from helpers import cli
from stand_in_clouds import Aliyun, Aws, Azure, Gcp, Volcengine
from werkzeug import Response

from deskgym import BaseAgent, Check, Scenario, Task
from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import HarnessError, HostError, NotSetUp, UsageError
from deskgym.desktop.waiting import wait_for
from deskgym.grading.verdicts import equal
from deskgym.image.recipe import Contents
from deskgym.osworld.api import machines
from deskgym.providers import load_provider
from deskgym.providers.clouds import aws_images
from deskgym.providers.machines import disks
from deskgym.runs import driver
from deskgym.runs.folder import RunFolder
from deskgym.runs.records import Settings

SPEC = DesktopSpec()
DEPLOY = Path(__file__).parents[2] / "deploy"
every_cloud = pytest.mark.parametrize("cloud", [Aws, Azure, Gcp, Aliyun, Volcengine], indirect=True)
only = lambda kind: pytest.mark.parametrize("cloud", [kind], indirect=True)  # noqa: E731


@pytest.fixture
def guest(tmp_path):
    host = ".".join(map(str, (127, *(random.SystemRandom().randrange(2, 250) for _ in range(3)))))
    with closing(FakeGuest("Windows", tmp_path / "guest", (host, 5000))) as started:
        started.host = host
        yield started


@pytest.fixture
def cloud(request, guest, tmp_path, monkeypatch):
    machines._cloud.cache_clear()
    with closing(request.param(tmp_path, guest.host)) as started:
        for name, value in (started.variables() | {"DESKGYM_CLOUD_ENDPOINT": started.url}).items():
            monkeypatch.setenv(name, value)
        started.provider = f"{started.name}@windows:{started.image}"
        yield started


@every_cloud
def test_a_machine_is_tagged_expires_and_goes_with_its_desktop(cloud, monkeypatch):
    monkeypatch.setenv("DEFAULT_TTL_MINUTES", "45")
    provider = load_provider(cloud.provider)
    assert provider.prepare().endswith(cloud.image)
    assert not cloud.machines
    with closing(provider.start(SPEC)) as desktop:
        (machine,) = cloud.machines.values()
        assert desktop.screenshot().startswith(b"\x89PNG")
        assert (machine.tags["deskgym-machine"], machine.spot) == (desktop.name, False)
        expiries = [int(machine.tags["deskgym-expires"]), *[machine.expires] * cloud.expires_by_itself]
        assert expiries == pytest.approx([time.time() + 45 * 60] * len(expiries), abs=120)
        assert provider.is_running(desktop.name)
    assert not (cloud.machines or provider.is_running(desktop.name) or getattr(cloud, "disks", None))


@every_cloud
def test_what_is_missing_is_named_before_anything_is_made(cloud, monkeypatch):
    with pytest.raises(HostError, match="ami-0000000000"):
        load_provider(f"{cloud.name}@ami-0000000000").start(SPEC)
    with pytest.raises(HostError, match=f"has no image of deskgym.*{cloud.name}@deskgym:ID"):
        load_provider(cloud.name).start(SPEC)
    cloud.processors = 3
    with pytest.raises(HostError, match=r"(?i)quota"):
        load_provider(cloud.provider).start(SPEC)
    cloud.refusing = True
    with pytest.raises(HostError, match=r"(?i)auth|AccessKey|forbidden"):
        load_provider(cloud.provider).start(SPEC)
    cloud.refusing = False
    monkeypatch.delenv(variable := f"{cloud.name.upper()}_{load_provider(cloud.name).required[0]}")
    with pytest.raises(NotSetUp, match=variable):
        load_provider(cloud.provider).start(SPEC)
    assert not cloud.machines


@only(Aws)
def test_missing_credentials_and_a_missing_extra_are_named(cloud, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    with pytest.raises(HostError, match="Unable to locate credentials"):
        load_provider(cloud.provider).prepare()
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(UsageError, match=r"pip install 'deskgym\[aws\]'"):
        load_provider(cloud.provider).prepare()


@only(Aliyun)
def test_a_machine_that_never_answers_is_given_up_at_the_deadline(cloud, guest, monkeypatch):
    monkeypatch.setenv("DESKGYM_BOOT_SECONDS", "1")
    guest.answers["/screenshot"] = Response(status=503)
    with pytest.raises(HarnessError, match=f"Waited 1 s for OSWorld's server to answer at {guest.host}:5000"):
        load_provider(cloud.provider).start(SPEC)
    assert not cloud.machines


@every_cloud
@pytest.mark.sampled(2)
def test_clean_takes_only_our_machines_that_have_expired_or_lost_their_owner(cloud):
    owner = "from deskgym.core import leases; print(leases.new_name(), end='')"
    orphan = subprocess.check_output([sys.executable, "-c", owner], text=True)
    soon, past = (str(int(time.time()) + seconds) for seconds in (600, -600))
    expired, colleagues = "deskgym-0123456789-1-00000001", "deskgym-0123456789-1-00000002"
    with closing((provider := load_provider(cloud.provider)).start(SPEC)) as desktop:
        for name, expiry in ((orphan, soon), (expired, past), (colleagues, soon), ("deskgym-by-hand", past)):
            cloud.add({"deskgym-machine": name, "deskgym-expires": expiry})
        cloud.add({"Name": "a database"})
        assert (
            provider.clean(dry_run=True)
            == provider.clean()
            == [f"the machine {it}" for it in sorted([expired, orphan])]
        )
        left = {each.tags.get("deskgym-machine") for each in cloud.machines.values()}
        assert left == {desktop.name, colleagues, "deskgym-by-hand", None}


@only(Aws)
def test_a_killed_runner_takes_its_machine_with_it_and_the_expiry_role_can_end_no_other(cloud):
    owner = "import sys, deskgym.providers.conformance as c, deskgym.providers as p\n"
    owner += "print(p.load_provider(sys.argv[1]).start(c.DesktopSpec()).name, flush=True); input()"
    command = [sys.executable, "-c", owner, cloud.provider]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().strip() in [each.tags["deskgym-machine"] for each in cloud.machines.values()]
        process.kill()
    wait_for(lambda: not cloud.client("scheduler").list_schedules()["Schedules"], "its end", 60)
    assert not cloud.machines
    policy = cloud.client("iam").get_role_policy(RoleName="deskgym-expiry", PolicyName="deskgym-expiry")
    (allowed,) = policy["PolicyDocument"]["Statement"]
    assert allowed["Condition"] == {"StringLike": {"ec2:ResourceTag/deskgym-machine": "deskgym-*"}}


class Unlucky(BaseAgent):
    """Its first two machines are taken away under it."""

    losses = None

    def step(self, observation):
        return "WAIT" if next(self.losses) else "DONE"


def interrupted(cloud, guest, tmp_path, monkeypatch):
    picture = guest.answers["/screenshot"]

    def losses():
        for _ in range(2):
            (name,) = cloud.machines
            cloud.take_back(name)
            guest.answers["/screenshot"] = lambda _, name=name: (
                picture if set(cloud.machines) - {name} else Response(status=503)
            )
            yield True
        yield False

    monkeypatch.setattr(Unlucky, "losses", losses())
    check = Check("ended", [], lambda evidence: equal("The ending", evidence.ending, "done"))
    task = Task(
        id="a", domain="a", needs={"windows"}, build=lambda _: Scenario(instruction="End.", setup=[], checks=[check])
    )
    settings = Settings(agent=f"{__name__}:Unlucky", provider=cloud.provider, desktop=SPEC)
    driver.run([task], [0], settings, tmp_path / "run", retries=0)
    assert not cloud.machines
    return RunFolder(tmp_path / "run").results()["a", 0]


@every_cloud
@pytest.mark.sampled(2)
def test_an_episode_whose_spot_machine_is_taken_back_is_played_again_without_a_retry(
    cloud, guest, tmp_path, monkeypatch
):
    monkeypatch.setenv("DESKGYM_SPOT", "true")
    with closing(load_provider(cloud.provider).start(SPEC)):
        assert [each.spot for each in cloud.machines.values()] == [True]
    result = interrupted(cloud, guest, tmp_path, monkeypatch)
    assert (result.score, [each.phase for each in result.failures]) == (1, ["machine", "machine"])


@only(Aliyun)
def test_any_other_lost_machine_costs_a_retry(cloud, guest, tmp_path, monkeypatch):
    result = interrupted(cloud, guest, tmp_path, monkeypatch)
    assert (result.status, [each.phase for each in result.failures]) == ("error", ["step"])


@every_cloud
@pytest.mark.sampled(2)
def test_osworlds_api_gets_a_new_machine_for_each_revert_and_never_destroys_the_users(cloud, guest, monkeypatch):
    from desktop_env.providers import create_vm_manager_and_provider

    monkeypatch.setenv(f"{cloud.name.upper()}_IMAGE_ID", cloud.image)
    manager, provider = create_vm_manager_and_provider(cloud.name, "us-east-1")
    assert type(provider).__name__ in vars(__import__(f"desktop_env.providers.{cloud.name}.provider", fromlist=[""]))
    provider.start_emulator(first := manager.get_vm_path(os_type="Windows", region="us-east-1"), True, "Windows")
    assert provider.get_ip_address(first) == guest.host
    image = provider.save_state(first, "later")
    second = provider.revert_to_snapshot(first, "later")
    (machine,) = cloud.machines.values()
    assert second != first and image in json.dumps(machine.order, default=str)
    provider.stop_emulator(second)
    assert not cloud.machines

    own = cloud.add({"Name": "mine"})
    for _ in range(2):
        provider.start_emulator(own, True, "Windows")
        assert [each.on for each in cloud.machines.values()] == [True]
        provider.stop_emulator(own)
        assert [each.on for each in cloud.machines.values()] == [False]


@only(Azure)
def test_the_users_azure_machine_is_reverted_in_place_and_keeps_its_own_disk(cloud):
    from desktop_env.desktop_env import DesktopEnv

    options = {"snapshot_name": cloud.image, "os_type": "Windows", "require_a11y_tree": False}
    with DesktopEnv("azure", path_to_vm=cloud.add({}), **options) as env:
        for _ in range(2):
            before = cloud.machines["own"].order["disk"]
            env.reset()
            assert set(cloud.disks) == {"own", now := cloud.machines["own"].order["disk"]} and now != before


@only(Aws)
def test_publishing_writes_the_disk_into_an_image_that_the_provider_then_finds(cloud, tmp_path, monkeypatch):
    with (disk := tmp_path / "disk.raw").open("wb") as file:
        file.seek(3 << 19)
        file.write(data := os.urandom(1 << 19))
        file.truncate(1 << 30)
    monkeypatch.setattr(disks, "cached", lambda form: (disk, Contents("0123", {})))
    image = aws_images.publish(None)
    assert aws_images.publish(None) == image
    assert load_provider("aws").prepare() == f"0123:{image}"
    (snapshot,) = cloud.client("ec2").describe_snapshots(Filters=[{"Name": "description", "Values": ["deskgym-*"]}])[
        "Snapshots"
    ]
    (block,) = cloud.client("ebs").list_snapshot_blocks(SnapshotId=snapshot["SnapshotId"])["Blocks"]
    assert block["BlockIndex"] == 3
    assert (
        cloud.client("ebs").get_snapshot_block(SnapshotId=snapshot["SnapshotId"], **block)["BlockData"].read() == data
    )


@only(Aws)
def test_the_cloudformation_template_gives_what_the_provider_needs(cloud, monkeypatch):
    template = DEPLOY / "aws-cloudformation.yaml"
    linted = subprocess.run([Path(sys.executable).with_name("cfn-lint"), template], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout
    stacks = cloud.client("cloudformation")
    stacks.create_stack(StackName="deskgym", TemplateBody=template.read_text(), Capabilities=["CAPABILITY_NAMED_IAM"])
    for output in stacks.describe_stacks()["Stacks"][0]["Outputs"]:
        monkeypatch.setenv(output["Description"].split()[0], output["OutputValue"])
    assert os.environ["AWS_SUBNET_ID"] != cloud.subnet
    assert [each.level for each in load_provider(cloud.provider).diagnose()] == ["ok"]


@only(Aliyun)
def test_clean_looks_at_every_provider_that_is_set_up(cloud, tmp_path):
    cloud.add({"deskgym-machine": (name := "deskgym-0123456789-1-00000001"), "deskgym-expires": "1"})
    listed, removed = (cli("clean", *flags, DESKGYM_CACHE=tmp_path / "cache") for flags in (["--dry-run"], []))
    assert (listed.stdout, removed.stdout) == (f"Would remove the machine {name}\n", f"Removed the machine {name}\n")
    assert "Not set up here: aws, azure, docker, gcp, podman, remote, volcengine." in removed.stderr
    assert (removed.returncode, cloud.machines) == (0, {})
