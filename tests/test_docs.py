"""The examples of the README and the manual run, and every page's links and commands are right."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main
from helpers import HERE, environment

from deskgym.cli import app

ROOT = HERE.parent
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, *sorted(ROOT.glob("docs/reference/*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n)?```(sh|python)\n((?s:.*?))^```", re.MULTILINE)


def runnable(page):
    return [(language, source) for excuse, language, source in BLOCK.findall(page.read_text()) if not excuse]


@pytest.mark.parametrize("page", [page for page in MANUAL if runnable(page)], ids=lambda page: page.stem)
def test_a_pages_examples_run(page, provider, vendors, tmp_path, request):
    """In their order and in one folder. A Python block that starts with a file's name is saved under it."""
    vendors.brain = "```DONE```"
    if "OSWorld/" in str(runnable(page)):
        (tmp_path / "OSWorld").mkdir()
        (tmp_path / "OSWorld/evaluation_examples").symlink_to(request.getfixturevalue("osworld_data"))
    variables, script = environment(PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}"), ""

    def run(*command):
        ended = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        assert "skipped:" not in ended.stderr

    for language, source in runnable(page):
        if language == "sh":
            run("bash", "-ec", source)
        elif name := re.match(r"# (\w+\.py)\n", source):
            (tmp_path / name[1]).write_text(source)
        else:
            script += source
    run(sys.executable, "-c", script)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_have_their_flags_and_python_compiles(page):
    for _, language, source in BLOCK.findall(page.read_text()):
        if language == "python":
            compile(source, page.name, "exec")
        for line in re.findall(r"^(?:\w+=\S* )*deskgym (.*)", source.replace("\\\n", " "), re.MULTILINE):
            command, words = typer.main.get_command(app), shlex.split(line, comments=True)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            if not command.ignore_unknown_options and not command.context_settings.get("ignore_unknown_options"):
                known = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
                assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line
