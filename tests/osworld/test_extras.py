"""What works without the extras, and what the rest says."""

import json
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
from api_tasks import note_task, output, rule, shell
from helpers import HERE, environment
from packaging.requirements import Requirement

from deskgym import DesktopSpec, Unavailable, load_tasks
from deskgym.env.staging import Recipe
from deskgym.osworld import extras

# Runs each line of its input, and prints how that ended. No desktop can start.
WITHOUT = f"""
import contextlib, io, json, sys
sys.modules |= dict.fromkeys({extras.OSWORLD.modules})
import deskgym
from deskgym.cli import main
from deskgym.providers.sandbox import SandboxProvider
SandboxProvider.prepare = SandboxProvider.start = None

def cli(line):
    sys.argv[1:] = line.split()
    main()

for line in sys.stdin:
    with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
        try:
            status = exec(line) or 0
        except SystemExit as end:
            status = end.code or 0
        except deskgym.UsageError as error:
            status = print(error) or 2
    print(json.dumps([status, said.getvalue()]))
"""
VIEW = """
from pathlib import Path; import httpx; from deskgym.viewer.server import Viewer
with Viewer(Path("results")) as viewer:
    print(httpx.get(f"http://127.0.0.1:{viewer.port}", follow_redirects=True, trust_env=False).status_code)
"""
WORKING = {
    "print([getattr(deskgym, f'register_{kind}')(len) for kind in ('step', 'getter', 'metric')])": "len",
    "print(deskgym.load_tasks('data.json')[0].scenario(0).instruction)": "Write it.",
    "import deskgym.osworld.agents.predicting, deskgym.osworld.protocol.guests; print('imported')": "imported",
    "cli('report results --json')": '"score": 0.5',
    "cli('report results --html report.html')": "50",
    "cli('osworld show-result')": "50.00%",
    f"exec({VIEW!r})": "200",
}
REFUSED = [
    *(f"cli('{command} index.json')" for command in ("tasks", "verify", "run --agent noop")),
    *(f"cli('osworld {script}')" for script in ("quickstart", "run", "run-multienv", "manual-examine", "exec run.py")),
    "deskgym.make('examples/os/a.json')",
    "deskgym.load_tasks('hub.json')[0].scenario(0)",
    "from desktop_env.desktop_env import DesktopEnv",
    "from desktop_env.evaluators import metrics",
    "import lib_run_single",
]


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    folder, published = tmp_path_factory.mktemp("light"), "00000000-0000-0000-0000-000000000000"
    data = {
        "instruction": "Write it.",
        "config": [shell("true")],
        "eval": {"type": "file_content", "path": "a", "expected": "b"},
    }
    hub = {"url": "https://huggingface.co/datasets/a/b/resolve/main/c", "path": "c"}
    files = {
        "index.json": {"os": ["a", "b", published]},
        "examples/os/a.json": note_task("a"),
        "examples/os/b.json": note_task("b"),
        f"examples/os/{published}.json": note_task(published, evaluator={"func": "infeasible"}),
        "data.json": data,
        "hub.json": data | {"config": [{"type": "download", "parameters": {"files": [hub]}}]},
        "results/pyautogui/som/m/os/a/result.txt": 1,
        "results/pyautogui/som/m/os/b/result.txt": 0,
        "results/pyautogui/som/m/os/c/result.txt": 0.5,
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    lines, command = [*REFUSED, *WORKING], [sys.executable, "-c", WITHOUT]
    done = subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, cwd=folder, env=environment()
    )
    assert done.returncode == 0, done.stderr
    return dict(zip(lines, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.parametrize("line", WORKING, ids=lambda line: line[:40])
def test_the_rest_works_without_osworlds_libraries(endings, line):
    status, said = endings[line]
    assert status == 0 and WORKING[line] in said, said


@pytest.mark.parametrize("line", REFUSED)
def test_the_install_command_is_given_once(endings, line):
    status, said = endings[line]
    assert (status, said.count("\n")) == (2, 1), said
    assert said.endswith(": pip install 'deskgym[osworld]'.\n")


@pytest.mark.parametrize("extra", [extras.OSWORLD, extras.OCR, extras.PDF, extras.WEB], ids=lambda extra: extra.name)
def test_each_library_of_an_extra_is_looked_for(extra):
    listed = tomllib.loads((HERE.parent / "pyproject.toml").read_text())["project"]["optional-dependencies"][extra.name]
    for name in (Requirement(text).name for text in listed):
        assert {file.parts[0] for file in metadata.files(name)} & set(extra.modules), name


class NoDesktops:
    capabilities = frozenset({"linux"})


@pytest.mark.parametrize(
    ("module", "extra", "func", "result"),
    [
        ("onnxruntime", "ocr", "compare_image_text", output("true")),
        ("pymupdf", "pdf", "compare_pdfs", output("true")),
        ("soxr", "audio", "compare_audios", output("true")),
        ("playwright", "web", "exact_match", {"type": "page_info", "url": "http://localhost"}),
    ],
)
def test_a_task_that_lacks_another_extra_is_skipped_before_its_desktop(
    tmp_path, monkeypatch, module, extra, func, result
):
    evaluator = {"func": func, "result": result, "expected": rule("a")}
    (path := tmp_path / "task.json").write_text(json.dumps(note_task(evaluator=evaluator)))
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(Unavailable, match=rf"needs {module}: pip install 'deskgym\[{extra}\]'"):
        Recipe(load_tasks(path)[0], NoDesktops(), DesktopSpec()).stage(0)
