"""Trains a small policy on the CPU from exported demonstrations, and measures it on seeds that it has not seen.

    python examples/train_policy.py

The policy is log-linear. It scores each click that the accessibility tree offers and each keyboard action of the
demonstrations, and samples one. It is given nothing of the task's solution but through the data set.
"""

import argparse
import asyncio
import math
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import datasets

import deskgym

OBSERVATION = "a11y_tree"
UNSEEN = 1_000_000
"""The first seed of the measurements."""


class Choice(NamedTuple):
    action: str
    kind: str
    """The action without its point."""
    features: list[str]


class Example(NamedTuple):
    table: str
    history: list[str]
    action: str


def kind_of(action: str) -> str:
    return "click({}, {}" + action.split(", ", 1)[1].lstrip("0123456789") if action.startswith("click(") else action


def targets(table: str) -> list[tuple[int, int, list[str]]]:
    """The centre of each element, with what is known of it and of its neighbours."""
    rows = [row.split("\t") for row in table.split("\n")[1:]]
    boxes = [[int(value) for value in row[6:]] for row in rows]
    filled = {(x + width, y): bool(row[3]) for row, (x, y, width, _) in zip(rows, boxes, strict=True)}
    found = []
    for (_, role, name, text, *_), (x, y, width, height) in zip(rows, boxes, strict=True):
        left = " ".join(str(filled.get((x, y + step * height))) for step in (-1, 0, 1))
        about = [f"role {role}", f"name {name}", f"letters {name.rstrip('0123456789')}", f"{bool(text)}, left {left}"]
        found.append((x + width // 2, y + height // 2, about))
    return found


class Policy:
    def __init__(self, kinds: Sequence[str]) -> None:
        self.kinds, self.weights = kinds, defaultdict[str, float](float)

    def choices(self, table: str, history: Sequence[str]) -> list[Choice]:
        last, places = history[-1] if history else "", targets(table)
        return [
            Choice(action, kind, [f"{last} > {kind}: {feature}" for feature in ("", *about)])
            for kind in self.kinds
            for action, about in ([(kind.format(x, y), it) for x, y, it in places] if "{}" in kind else [(kind, [])])
        ]

    def probabilities(self, choices: Sequence[Choice]) -> list[float]:
        scores = [sum(self.weights.get(feature, 0) for feature in choice.features) for choice in choices]
        best = max(scores)
        total = sum(odds := [math.exp(score - best) for score in scores])
        return [each / total for each in odds]

    def fit(self, examples: Sequence[Example], epochs: int = 30, rate: float = 0.5) -> None:
        """Gradient descent on the cross-entropy."""
        lessons = [(self.choices(it.table, it.history), it.action) for it in examples]
        for epoch in range(epochs):
            Random(epoch).shuffle(lessons)
            for choices, action in lessons:
                for choice, chance in zip(choices, self.probabilities(choices), strict=True):
                    if abs(gradient := (choice.action == action) - chance) > 1e-6:
                        for feature in choice.features:
                            self.weights[feature] += rate * gradient


def demonstrations(task: str, count: int, folder: Path) -> list[Example]:
    command = [sys.executable, "-c", "from deskgym.cli import main; main()"]
    run, data = folder / "run", folder / f"data-{count}"
    playing = f"--agent demonstrator --set slips=0 --observation {OBSERVATION} --repeats {count} --workers 2"
    subprocess.run([*command, "run", task, *playing.split(), "--out", run], check=True, stdout=sys.stderr)
    if not data.exists():
        subprocess.run([*command, "export", run, "--min-score", "1", "--out", data], check=True)
    examples, history = [], list[str]()
    for row in datasets.load_dataset(str(data), split="train", cache_dir=str(folder / "cache")):
        history = history if row["step"] else []
        for action in (each for each in row["actions"] if not each.startswith("wait(")):
            examples.append(Example(row["accessibility_tree"], history, action))
            history = [*history, kind_of(action)]
    return examples


async def success(policy: Policy, task: str, episodes: int, max_steps: int) -> int:
    """Two episodes at a time, while the pool sets up the next."""
    seeds, solved = iter(range(UNSEEN, UNSEEN + episodes)), []

    async def play(env: deskgym.AsyncEnvironment) -> None:
        async with env:
            for seed in seeds:
                observation, info = await env.reset(seed=seed)
                history, rng = list[str](), Random(seed)
                while "score" not in info:
                    choices = policy.choices(observation["accessibility_tree"], history)
                    (choice,) = rng.choices(choices, policy.probabilities(choices))
                    observation, _, _, _, info = await env.step(choice.action)
                    history.append(choice.kind)
                solved.append(info["score"] == 1)

    with deskgym.Pool(1) as pool:
        envs = [deskgym.make(task, observation="a11y_tree", max_steps=max_steps, pool=pool) for _ in range(2)]
        envs[0].prepare(*range(UNSEEN + len(envs), UNSEEN + episodes))
        await asyncio.gather(*(play(deskgym.AsyncEnvironment(env)) for env in envs))
    return sum(solved)


def main() -> None:
    datasets.config.HF_HUB_OFFLINE = True  # The data set is a folder here.
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--task", default="calc/line-totals")
    parser.add_argument("--demonstrations", type=int, default=8)
    parser.add_argument("--episodes", type=int, default=20, help="for each measurement")
    parser.add_argument("--out", type=Path, default=Path("runs/train-policy"))
    given = parser.parse_args()

    examples = demonstrations(given.task, given.demonstrations, given.out)
    policy = Policy(sorted({kind_of(example.action) for example in examples}))
    max_steps = max(len(example.history) for example in examples) + 3
    print(f"Before: {asyncio.run(success(policy, given.task, given.episodes, max_steps))} of {given.episodes} solved")
    policy.fit(examples)
    print(f"Trained {len(policy.weights):,} weights on {len(examples)} turns")
    print(f"After: {asyncio.run(success(policy, given.task, given.episodes, max_steps))} of {given.episodes} solved")


if __name__ == "__main__":
    main()
