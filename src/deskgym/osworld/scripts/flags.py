"""The flags that several scripts take. OSWorld's are spelt with underscores."""

import argparse
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import get_args

from deskgym.core.observation import ObservationType
from deskgym.models import Effort
from deskgym.osworld.api.actions import SPACES


def _switch(text: str) -> bool:
    if text.lower() not in ("true", "1", "yes", "false", "0", "no"):
        raise argparse.ArgumentTypeError(f"{text!r} is neither true nor false")
    return text.lower() in ("true", "1", "yes")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _seconds(text: str) -> float:
    if not 0 <= float(text) <= 3600:
        raise argparse.ArgumentTypeError(f"{text!r} is not from 0 to 3600 seconds")
    return float(text)


def for_desktop(command: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"deskgym osworld {command}", description=description)
    add = parser.add_argument
    add("--provider_name", "--provider", help="Where desktops come from. Default: deskgym's own image.")
    add("--path_to_vm", help="The machine or its disk; for remote, its address.")
    add("--os_type", default="Ubuntu")
    add("--action_space", default="pyautogui", choices=SPACES)
    add("--headless", nargs="?", const=True, type=_switch, help="false opens the live view.")
    add("--network", action="store_const", const=True, help="Let desktops reach the internet.")
    return parser


def live_view(args: argparse.Namespace) -> AbstractContextManager[object]:
    """Of this process's desktops. OSWorld's default is false too, but a batch job must not start a browser unasked."""
    asked, args.headless = args.headless is False, bool(args.headless)
    if not asked:
        return nullcontext()
    from deskgym.viewer.server import Viewer

    viewer = Viewer(None, shows=lambda listing: listing.process == os.getpid())
    viewer.announce("/live")
    return viewer


def _for_tasks(command: str, description: str | None, observation: str) -> argparse.ArgumentParser:
    parser = for_desktop(command, description)
    add = parser.add_argument
    add("--assets", "--cache_dir", dest="cache_dir", default="cache", help="OSWorld's cache. It is only read.")
    add("--observation_type", default=observation, choices=get_args(ObservationType))
    add("--screen_width", type=int, default=1920)
    add("--screen_height", type=int, default=1080)
    add("--sleep_after_execution", type=_seconds, default=0.0, help="The least pause after an action.")
    add("--max_steps", type=_count, default=15)
    add("--test_config_base_dir", default="evaluation_examples", help="The folder that holds examples/.")
    add("--test_all_meta_path", default="evaluation_examples/test_all.json", help="The index of tasks to run.")
    add("--domain", default="all")
    add("--result_dir", default="./results")
    add("--region", default="us-east-1")
    add("--client_password", default="")
    return parser


def for_examining(description: str | None, arguments: Sequence[str]) -> argparse.Namespace:
    parser = _for_tasks("manual-examine", description, "screenshot")
    parser.add_argument("--example_id", help="Default: each task of the domain in turn.")
    parser.set_defaults(max_steps=None, test_config_base_dir=None, result_dir="./results_manual")
    return parser.parse_args(arguments)


def for_run(command: str, description: str | None, arguments: Sequence[str], observation: str) -> argparse.Namespace:
    parser = _for_tasks(command, description, observation)
    add = parser.add_argument
    add("--agent", help="An agent of `deskgym run`. Default: OSWorld's PromptAgent.")
    add("--model", help="It also names the result folder. Default: gpt-4o, or with --agent the agent's own.")
    add("--set", action="append", metavar="NAME=VALUE", help="An option of the agent. May be repeated.")
    add("--effort", choices=get_args(Effort), help="How much the model thinks.")
    add("--max_cost", type=float, help="US dollars for this command, which stops there.")
    add("--price", metavar="IN,OUT[,CACHED]", help="US dollars a million tokens, if there is no list price.")
    add("--concurrency", type=_count, help="Model calls in flight at once.")
    add("--protocol", default="deskgym", choices=("deskgym", "osworld"), help="osworld: its pauses, and no feedback.")
    add("--max_trajectory_length", type=int, default=3)
    add("--temperature", type=float, help="Default: 1.0.")
    add("--top_p", type=float, default=0.9)
    add("--max_tokens", type=int, help="Default: 1500.")
    add("--stop_token")
    add("--num_envs", type=_count, default=1, help="Desktops side by side.")
    add("--log_level", default="INFO", type=str.upper, choices=("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"))
    args = parser.parse_args(arguments)
    args.given = [name for name in ("model", "temperature", "effort", "max_tokens") if getattr(args, name) is not None]
    defaults = {"temperature": 1.0, "max_tokens": 1500, "model": None if args.agent else "gpt-4o"}
    vars(args).update({name: value for name, value in defaults.items() if name not in args.given})
    return args
