"""Collects groups of rollouts through `deskgym serve`, as GRPO does: each has one task and seed.

    python examples/grouped_rollouts.py                             # starts a server, and kills one of its desktops
    python examples/grouped_rollouts.py --server http://host:8700   # needs only deskgym-client, and DESKGYM_TOKEN

`policy` is a script that errs at random, and stands for your model.
"""

import argparse
import asyncio
import os
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from random import Random
from statistics import fmean, pstdev
from typing import Any

import deskgym_client
from deskgym_client import AsyncEnvironment, HarnessError

TASK = "calc/line-totals"
TRIES = 3


def policy(observation: dict[str, Any], step: int, rng: Random) -> str:
    last = max(int(it.name[1:]) for it in observation["elements"] if re.fullmatch(r"A\d+", it.name) and it.text)
    header, formula = rng.choices(["Total", "Sum"], [4, 1])[0], rng.choices(["=B2*C2", "=B2+C2"], [2, 1])[0]
    turns = [
        f"click('D1'); type('{header}\\n')",
        f"click('D{last}', modifiers='shift'); type('{formula}'); hotkey('alt', 'enter')",
        "hotkey('ctrl', 's'); wait('Save')",
    ]
    return turns[step] if step < len(turns) else "DONE"


async def rollout(env: AsyncEnvironment, seed: int, rng: Random, sabotage: Callable[[str], None] | None) -> float:
    """A member that the harness fails is played again. A 0 in its place would shift the whole group's advantages."""
    for attempt in range(1, TRIES + 1):
        try:
            observation, info = await env.reset(seed=seed)
            desktop, total, step = info["desktop"], 0.0, 0
            while "ending" not in info:
                if sabotage and (attempt, step) == (1, 1):
                    sabotage(desktop)
                observation, reward, _, _, info = await env.step(policy(observation, step, rng))
                total, step = total + reward, step + 1
            return total
        except HarnessError as error:
            print(f"Seed {seed}, attempt {attempt} has no score: {error}", flush=True)
    raise SystemExit(f"A member of seed {seed} failed {TRIES} times.")


async def collect(
    server: deskgym_client.Server, groups: int, size: int, sabotage: Callable[[str], None] | None
) -> None:
    members = deskgym_client.make_group(TASK, size, server=server, observation="a11y_tree", reward="checkpoints")
    envs, began = [AsyncEnvironment(member) for member in members], time.monotonic()
    try:
        for seed in range(groups):
            if seed + 1 < groups:
                await envs[0].prepare(*[seed + 1] * size)
            victim = envs[-1] if seed == groups // 2 else None
            returns = await asyncio.gather(
                *(
                    rollout(it, seed, Random(f"{seed}:{n}"), sabotage if it is victim else None)
                    for n, it in enumerate(envs)
                )
            )
            advantages = [(each - fmean(returns)) / (pstdev(returns) or 1) for each in returns]
            print(f"Seed {seed}: returns", *(f"{it:.2g}" for it in returns), end="; ")
            print("advantages", *(f"{it:+.2f}" for it in advantages), flush=True)
    finally:
        await asyncio.gather(*(env.close() for env in envs))
    seconds = time.monotonic() - began
    print(f"{groups * size} rollouts in {seconds:.0f} s: {60 * groups * size / seconds:.1f} a minute")


@contextmanager
def own_server(desktops: int) -> Iterator[tuple[deskgym_client.Server, Callable[[str], None] | None]]:
    """With a function that kills one of its desktops."""
    import psutil

    def kill(desktop: str) -> None:
        (keeper,) = (it for it in psutil.Process(process.pid).children(recursive=True) if str(it.pid) == desktop)
        for each in keeper.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                each.kill()

    token, command = secrets.token_hex(), [sys.executable, "-c", "from deskgym.cli import main; main()"]
    command += f"serve {TASK} --port 0 --desktops {desktops} --warm {desktops}".split()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"DESKGYM_TOKEN": token}
    ) as process:
        try:
            if not (line := process.stdout and process.stdout.readline()):
                raise SystemExit("The server did not start.")
            yield deskgym_client.Server(line.split()[-1], token), kill if sys.platform == "linux" else None
        finally:
            process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--server")
    parser.add_argument("--groups", type=int, default=8)
    parser.add_argument("--size", type=int, default=8)
    given = parser.parse_args()
    with nullcontext((deskgym_client.Server(given.server), None)) if given.server else own_server(given.size) as found:
        asyncio.run(collect(found[0], given.groups, given.size, found[1]))


if __name__ == "__main__":
    main()
