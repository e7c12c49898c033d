"""What `pip install .` gives: its wheels, its size, and what works without any extra."""

import json
import pwd
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest
from helpers import HERE, TASK_FILE, environment
from made_runs import result, write_run
from ordinary_user import lend_image, ordinary_user
from own_ray import needs_root
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = HERE.parent
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
PROJECT = SETTINGS["project"]
WHEELS = {"deskgym": ROOT, "deskgym_client": ROOT / "client", "deskgym_osworld": ROOT / "compat"}
MAX_BYTES = 300_000_000
HIDING = """
import sys
sys.modules.update(dict.fromkeys(set(sys.argv[1].split()) - set(sys.modules)))
import deskgym.cli

def command(*words):
    sys.argv[1:] = words
    try:
        deskgym.cli.main()
    except SystemExit as end:
        return end.code or 0
"""
PAGES = """
import httpx
from pathlib import Path
from deskgym.viewer.server import Viewer
assert command("report", "runs/a", "runs/b", "--html", "report.html", "--json") == 0
with Viewer(Path("runs")) as viewer, httpx.Client(base_url=f"http://127.0.0.1:{viewer.port}", trust_env=False) as web:
    web.headers["Authorization"] = f"Bearer {viewer.site.token}"
    episode = "run=a&task=calc/0&seed=0"
    for page in ("", "run?run=a", "report?run=a&run=b", f"episode?{episode}", f"video?{episode}&format=gif", "live"):
        web.get(page).raise_for_status()
    assert "deskgym[media]" in web.get(f"video?{episode}&format=mp4").text
"""


@cache
def modules_of_extras():
    """All that is installed here, but for what the base install brings."""
    base, pending, seen = set(), [(text, "") for text in PROJECT["dependencies"]], set()
    while pending:
        text, extra = pending.pop()
        if text not in seen and (not (marker := (it := Requirement(text)).marker) or marker.evaluate({"extra": extra})):
            seen.add(text)
            base |= {file.parts[0].partition(".")[0] for file in metadata.files(it.name)}
            pending += [(each, extra) for each in metadata.requires(it.name) or () for extra in ("", *it.extras)]
    installed = {path.name.partition(".")[0] for path in Path(sysconfig.get_path("purelib")).iterdir()}
    return installed - base - set(sys.stdlib_module_names) - {"deskgym"}


def without_extras(code, folder):
    assert modules_of_extras() >= {"av", "scipy", "skimage", "pandas", "ray", "boto3", "s3fs", "anthropic", "fastapi"}
    command = [sys.executable, "-c", HIDING + code, " ".join(modules_of_extras())]
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.fault("heavy-install")
def test_every_built_in_task_builds_without_extras(tmp_path):
    code = "print(len([task.scenario(0) for task in deskgym.load_tasks('core', 'long')]))"
    assert int(without_extras(code, tmp_path).stdout) == len(json.loads((HERE / "task_versions.json").read_text()))


def test_reports_and_the_viewer_work_without_extras(tmp_path):
    for name, scores in (("a", (0.2, 0.5, 1)), ("b", (0.5, 0.6, 1))):
        write_run(tmp_path / "runs" / name, [result(f"calc/{n}", it) for n, it in enumerate(scores)], steps=True)
    assert "paired-t" in without_extras(PAGES, tmp_path).stdout


def test_a_compatible_model_plays_without_extras_and_what_needs_one_is_refused(provider, vendors, tmp_path):
    """The absent machine shows that `--record` is refused before a provider is asked for anything."""
    vendors.script += ["```DONE```"]
    (tmp_path / "film.py").write_text("import deskgym.authoring.videos")
    code = f"""
run = "run", {TASK_FILE!r}, "--model", "gpt-4o", "--provider"
for more in (["qemu@absent", "--record"], ["sandbox", "--ray", "nowhere"], ["sandbox", "--out", "s3://a/b"]):
    assert command(*run, *more) == 2
assert command("tasks", "film.py") == 2
assert command(*run, "sandbox", "--out", "run") == 0
"""
    said = without_extras(code, tmp_path).stderr
    assert [said.count(f"pip install 'deskgym[{extra}]'") for extra in ("media", "ray", "s3")] == [2, 1, 1], said
    assert "Write word" in vendors.last.text


def pip(python, *arguments):
    done = subprocess.run([python, "-m", "pip", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """The build system is installed once for all three, which is quicker than `pip wheel`."""
    tools, folder = tmp_path_factory.mktemp("tools"), tmp_path_factory.mktemp("wheels")
    pip(sys.executable, "install", "--no-compile", "--target", tools, *SETTINGS["build-system"]["requires"])
    for source in WHEELS.values():
        command = [sys.executable, "-S", "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
        subprocess.run(command, cwd=source, env=environment(PYTHONPATH=str(tools)), check=True)
    return {wheel.name.partition("-")[0]: wheel for wheel in folder.iterdir()}


@pytest.mark.parametrize("name", WHEELS)
def test_a_wheel_has_every_file_of_its_source_and_says_that_it_is_typed(wheels, name):
    source = WHEELS[name] / "src"
    files = (path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    with zipfile.ZipFile(wheels[name]) as wheel:
        packed = {each for each in wheel.namelist() if ".dist-info/" not in each}
    assert packed == {path.relative_to(source).as_posix() for path in files}
    assert f"{name}/py.typed" in packed


@pytest.mark.alone
@pytest.mark.lengthy
@pytest.mark.timeout(1200)
@needs_root
@pytest.mark.fault("heavy-install")
def test_a_wheel_and_a_git_address_give_a_small_install_that_plays_for_an_ordinary_user(wheels, provider):
    uid = pwd.getpwnam("nobody").pw_uid
    extras = (Requirement(each).name for listed in PROJECT["optional-dependencies"].values() for each in listed)
    absent = {"torch", *map(canonicalize_name, extras)}
    with tempfile.TemporaryDirectory(dir="/var/tmp") as outside, ordinary_user(uid) as user:
        Path(outside).chmod(0o755)
        lend_image(user, uid, provider)

        def install(name, source):
            subprocess.run([sys.executable, "-m", "venv", venv := Path(outside, name)], check=True)
            pip(venv / "bin/python", "install", source)
            return venv

        with ThreadPoolExecutor() as pool:
            venvs = list(pool.map(install, ("wheel", "git"), (wheels["deskgym"], f"git+{ROOT.as_uri()}")))
        for venv in venvs:
            assert any(venv.rglob("cli/__pycache__/run.*.pyc"))
            assert sum(path.lstat().st_size for path in venv.rglob("*")) < MAX_BYTES
            listed = json.loads(pip(venv / "bin/python", "list", "--format", "json"))
            assert not absent & {canonicalize_name(each["name"]) for each in listed}
            done = user(venv / "bin/deskgym", "run", "smoke", "--agent", "solution", "--workers", 2, "--out", venv.name)
            assert done.returncode == 0, done.stdout + done.stderr
            episodes = json.loads(user(venv / "bin/deskgym", "report", venv.name, "--json").stdout)["episodes"]
            assert [each["score"] for each in episodes] == [1] * 10
            assert (user.home / venv.name / "manifest.json").stat().st_uid == uid
