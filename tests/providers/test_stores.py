"""Run folders on S3, which is moto's server, and in fsspec's memory store."""

import json
import re
import subprocess
import time
from contextlib import closing

import httpx
import pytest
from helpers import DESKGYM, TASK_FILE, cli, environment
from stand_in_clouds import Aws

from deskgym.core.errors import HostError, UsageError
from deskgym.desktop.waiting import wait_for
from deskgym.runs import stores
from deskgym.runs.folder import RunFolder
from deskgym.runs.stored import StoredRun


@pytest.fixture
def s3(tmp_path, monkeypatch):
    with closing(Aws(tmp_path, "127.0.0.1")) as aws:
        for name, value in (aws.variables() | {"AWS_ENDPOINT_URL": aws.url}).items():
            monkeypatch.setenv(name, value)
        aws.client("s3").create_bucket(Bucket="lab")
        yield aws.client("s3")


def test_a_killed_run_is_resumed_from_another_machine_and_read_by_report_and_view(s3, provider, tmp_path):
    out = "s3://lab/my runs/première/"
    flags = ["run", TASK_FILE, "--agent", "solution", "--repeats", "3", "--out", out]

    def finished():
        listed = s3.list_objects_v2(Bucket="lab").get("Contents", ())
        return {each["Key"]: each["LastModified"] for each in listed if each["Key"].endswith("/result.json")}

    with subprocess.Popen([DESKGYM, *flags], env=environment(), stderr=subprocess.DEVNULL) as first:
        early = wait_for(finished, "the first episode")
        first.kill()
    lock = {"Bucket": "lab", "Key": "my runs/première/.lock"}
    s3.put_object(**lock, Body=json.dumps(["deskgym-0123456789-1-00000001", time.time()]))
    refused = cli(*flags)
    assert (refused.returncode, "Another process is playing" in refused.stderr) == (2, True)
    s3.put_object(**lock, Body=json.dumps(["deskgym-0123456789-1-00000001", time.time() - stores.LEASE_SECONDS]))
    assert cli(*flags, cwd=tmp_path).returncode == 0
    assert len(finished()) == 3 and early.items() <= finished().items()
    reported = json.loads(cli("report", "s3://lab", "--json").stdout)
    assert [(each["seed"], each["score"]) for each in reported["episodes"]] == [(0, 1), (1, 1), (2, 1)]

    with subprocess.Popen(
        [DESKGYM, "view", "s3://lab/my runs", "--no-browser"], stdout=subprocess.PIPE, text=True
    ) as viewer:
        try:
            address, token = re.search(r"(http://[\d.:]+)\S*#token=(\S+)", viewer.stdout.readline()).groups()
            with httpx.Client(
                base_url=address, headers={"Authorization": f"Bearer {token}"}, trust_env=False
            ) as client:
                assert "première" in client.get("/", follow_redirects=True).text
                page = client.get("/episode", params={"run": "première", "task": "test/note", "seed": 0}).text
                for route, start in (("file", b"\x89PNG"), ("thumbnail", b"\xff\xd8")):
                    link = re.search(rf'"([^"]*/{route}\?[^"]+png)"', page)[1].replace("&amp;", "&")
                    assert client.get(link).content.startswith(start)
                assert (
                    client.get("/file", params={"run": "première", "name": "../première/manifest.json"}).status_code
                    == 404
                )
        finally:
            viewer.kill()


@pytest.mark.parametrize(
    ("out", "status", "said"),
    [
        ("s3://absent/run", 1, "Does its bucket exist?"),
        ("s3://lab/other", 2, "holds other files"),
        ("s3://", 2, "names no bucket"),
        ("s4://lab/run", 2, "s4:// is not a store"),
    ],
)
def test_a_place_that_cannot_take_a_run_is_named(s3, tmp_path, out, status, said):
    s3.put_object(Bucket="lab", Key="other/notes.txt", Body=b"mine")
    flags = ("--agent", "noop", "--provider", "deskgym.bench.scheduling:StandIn", "--out", out)
    done = cli("run", TASK_FILE, *flags, cwd=tmp_path)
    assert (done.returncode, said in done.stderr, "Traceback" in done.stderr) == (status, True, False), done.stderr


def test_a_process_whose_lease_was_taken_over_stops_writing(monkeypatch):
    monkeypatch.setattr(stores, "LEASE_SECONDS", 0.3)
    folder = RunFolder(stores.place("memory://leases/run"))
    with folder.locked():
        folder.write("manifest.json", b"{}")
        with pytest.raises(UsageError, match="Another process"), RunFolder(folder.path).locked():
            pass
        wait_for(
            lambda: (folder.path / ".lock").write(b'["other", 0]') or folder._lease.lost, "the loss to be seen", 10
        )
        with pytest.raises(HostError, match="taken the run over"):
            folder.write("index.json", b"{}")
    assert StoredRun(folder.path).names("") == ["manifest.json"]
