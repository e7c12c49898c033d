"""Cases for the metric that runs a task's test suite. Each that has a suite to run starts a desktop."""

from metric_cases import Case, Doc

SUITE = """
import glob, {0}
def test(): return {0}.outcome
def other(): return glob.glob("{0}.py")
"""


def suite(about, score, module, code, **options):
    """OSWorld keeps modules loaded from one suite to the next, so each has a name of its own."""
    file = Doc("suite.py", SUITE.format(module), (Doc(f"{module}.py", code),))
    return Case("check_python_file_by_test_suite", about, score, (None, file), options)


CASES = [
    suite("clamped", 1, "snake", "outcome = 7; print('chatter')", unknown=1),
    suite("a fraction", 0.25, "tetris", "outcome = 0.25"),
    suite("an exception", 0, "chess", "outcome = 1 / 0"),
    suite("another function finds a file", 1, "go", "outcome = False", test_function_name="other"),
    Case("check_python_file_by_test_suite", "no suite", 0, (None, None)),
    Case("check_python_file_by_test_suite", "a broken suite", None, (None, Doc("suite.py", "def"))),
]
