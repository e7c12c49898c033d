"""Metrics that run the agent's code, which they do in a new desktop and never on the host."""

import ast
import json
from pathlib import Path
from typing import Any

from deskgym.core.desktop import HOME, DesktopSpec
from deskgym.core.errors import BadResult, GuestError, HostError, Unavailable
from deskgym.core.grade import Verdict
from deskgym.grading.readers import MAX_UNPACKED_BYTES, parsing
from deskgym.osworld.files import File, limited, load
from deskgym.osworld.metrics.apps.common import faultless
from deskgym.osworld.parts import metric
from deskgym.providers import local_provider

TIME_LIMIT = 60
MAX_SOURCE_BYTES = 1 << 20
_RUNNER = """
import json, numbers, os, runpy, sys
answer = os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
os.chdir(folder := os.path.dirname(sys.argv[1]))
sys.path.insert(0, folder)
try:
    value = runpy.run_path(sys.argv[1], run_name="suite")[sys.argv[2]]()
    outcome = float(value if isinstance(value, numbers.Real) else bool(value)), f"returned {value!r:.200}"
except BaseException as error:
    outcome = 0, f"raised {error!r:.200}"
print(json.dumps(outcome), file=answer, flush=True)
os._exit(0)
"""


def _syntax(source: bytes) -> ast.Module:
    """Parsed, and never run. The tree takes hundreds of times the memory of its source."""
    return ast.parse(limited(source, MAX_SOURCE_BYTES))


@metric("vscode")
def check_python_file_by_test_suite(result: Any, suite: File, *, test_function_name: str = "test", **_: Any) -> Verdict:
    """`result` is not read: fetching it has put the agent's files beside the suite."""
    load(suite, _syntax, "Python file")
    path = Path(str(suite))
    files = [it for it in path.parent.rglob("*") if it.is_file() and not it.is_symlink()]
    if sum(it.stat().st_size for it in files) > MAX_UNPACKED_BYTES:
        raise BadResult(f"The files to test have more than {MAX_UNPACKED_BYTES >> 20} MiB.")
    try:
        desktop = local_provider().start(DesktopSpec())
    except HostError as error:
        raise Unavailable(f"The agent's code is tested in a sandbox, which cannot start: {error}") from error
    try:
        for file in files:
            desktop.write_file(f"{HOME}/suite/{file.relative_to(path.parent).as_posix()}", file.read_bytes())
        try:
            argv = ["python3", "-c", _RUNNER, f"{HOME}/suite/{path.name}", test_function_name]
            output = desktop.run(argv, timeout=TIME_LIMIT).stdout
        except GuestError as error:
            return Verdict(0, f"The test suite did not finish: {error}")
    finally:
        desktop.close()
    with parsing("answer of a test suite"):
        score, outcome = json.loads(output or b'[0, "ended with no answer"]')
        return Verdict(min(score, 1) if score > 0 else 0, f"The test suite {outcome:.300}.")


@metric("vscode")
def check_python_file_by_gold_file(result: File, expected: File, **_: Any) -> Verdict:
    """OSWorld leaves it unwritten. Here the files must be the same program, whatever their layout and comments."""
    wanted, actual = (load(it, lambda data: ast.dump(_syntax(data)), "Python file") for it in (expected, result))
    return faultless("The program", [] if actual == wanted else ["differs from the reference"])
