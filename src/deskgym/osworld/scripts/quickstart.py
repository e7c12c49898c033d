"""Start a desktop, set up a small task, do it and grade it."""

from collections.abc import Sequence

from deskgym.core.errors import HarnessError
from deskgym.osworld.api.environment import DesktopEnv
from deskgym.osworld.scripts import flags

_POINTER = ["python", "-c", "import pyautogui; print('at', *pyautogui.position(), 'now')"]
_TASK = {
    "id": "quickstart",
    "instruction": "Right-click the point 400, 300.",
    "config": [
        {"type": "execute", "parameters": {"command": ["python", "-c", "import pyautogui; pyautogui.moveTo(500, 400)"]}}
    ],
    "evaluator": {
        "func": "check_include_exclude",
        "result": {"type": "vm_command_line", "command": _POINTER},
        "expected": {"type": "rule", "rules": {"include": ["at 400 300 now"], "exclude": []}},
    },
}


def main(arguments: Sequence[str]) -> int:
    args = flags.for_desktop("quickstart", __doc__).parse_args(arguments)
    typed = args.action_space == "computer_13"
    action = {"action_type": "RIGHT_CLICK", "x": 400, "y": 300} if typed else "pyautogui.rightClick(400, 300)"
    print("Starting a desktop...", flush=True)
    with flags.live_view(args), DesktopEnv(**vars(args), require_a11y_tree=False) as env:
        print(f"Task: {env.reset(task_config=_TASK)['instruction']}")
        obs, *_ = env.step(action)
        print(f"Did {action}, and got a screenshot of {len(obs['screenshot'] or b'')} bytes.")
        print(f"Score: {(score := env.evaluate())}")
        if score != 1:
            raise HarnessError(f"The action had no effect. {env.last_error}".strip())
    return 0
