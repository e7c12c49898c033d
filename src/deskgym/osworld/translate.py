"""From a task file to a scenario."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random

from deskgym.core.desktop import Desktop
from deskgym.core.grade import Check, CheckResult, Evidence, Probe, Verdict
from deskgym.core.task import Answer, Scenario
from deskgym.osworld import evaluation, evidence, needs, playing, references
from deskgym.osworld.assets import Assets
from deskgym.osworld.context import Context, Folder
from deskgym.osworld.faults import CORRECTED
from deskgym.osworld.machine import Machine
from deskgym.osworld.parts import METRICS, STEPS
from deskgym.osworld.proxies import get_global_proxy_pool
from deskgym.osworld.proxy_relay import Relay
from deskgym.osworld.schema import Entry, Step, TaskFile
from deskgym.osworld.solutions import solution


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="deskgym-") as folder:
        yield Path(folder)


class _Episode:
    """Carries over to grading what set-up has found: the captured output of commands, the date and the proxy."""

    def __init__(self, file: TaskFile, assets: Assets) -> None:
        self._file, self._assets = file, assets
        self._captured: dict[str, bytes] = {}
        self._started = datetime.now(UTC)
        self._proxy = False
        self._relay: Relay | None = None
        self.failed_commands: list[str] = []

    def _fingerprinted(self, part: str) -> object:
        """Return the steps of the set-up with their files, or for the `grading` all of the task's assets."""
        if part == "grading":
            return self._assets.known
        steps = [(STEPS[step.type], step.parameters) for step in self._file.config]
        prepared = (kind.prepare(self._assets, given) for kind, given in steps if kind.prepare)
        return [(kind.name, given) for kind, given in steps], [files for files in prepared if isinstance(files, list)]

    def _context(self, desktop: Desktop, folder: Path) -> Context:
        machine = Machine.of(desktop)
        return Context(machine, folder, self._assets, screen=desktop.size, proxy=self._proxy, started=self._started)

    def set_up(self, desktop: Desktop) -> None:
        file = self._file
        with _scratch() as folder:
            context = self._context(desktop, folder)
            if file.proxy and needs.web(file) and get_global_proxy_pool().proxies:
                playing.run_step(context, "proxy", {})
            playing.set_up(context, file.config)
            self.failed_commands += context.failed_commands
            self._captured = {name: (folder / name).read_bytes() for name in context.fetched}
        self._proxy, self._relay, self._started = context.proxy, context.relay, datetime.now(UTC)

    def _collect(self, entries: Sequence[Entry], postconfig: Sequence[Step], desktop: Desktop) -> bytes:
        with _scratch() as folder:
            context = self._context(desktop, folder)
            for name, data in self._captured.items():
                context.save(name, data)
            playing.await_late_saves(desktop, self._file.evaluator)
            faults = playing.finish(context, postconfig)
            recorded = evidence.record(context, [getter for entry in entries for getter in entry.getters], faults)
        if self._relay:
            self._relay.check()
        return recorded

    def _judge(self, probe: Probe, entry: Entry, start: int, collected: Evidence) -> Verdict:
        with _scratch() as path:
            folder = Folder(path, self._assets)
            values = evidence.replay(collected[probe], folder, start, start + len(entry.getters))
            return evaluation.judge(entry, METRICS[entry.func].function, values, folder)

    def checks(self, entries: Sequence[Entry], postconfig: Sequence[Step]) -> list[Check]:
        """All getters run, though OSWorld stops at the deciding one: the score is the same, and each has a verdict."""
        probe = Probe("getters.zip", partial(self._collect, entries, postconfig), intrusive=True)
        checks, start = [], 0
        for entry in entries:
            checks.append(Check(entry.func, [probe], partial(self._judge, probe, entry, start)))
            start += len(entry.getters)
        return checks


def _combine(conj: str, results: Sequence[CheckResult]) -> float:
    return evaluation.combine([result.score for result in results], conj)


def scenario(file: TaskFile, assets: Assets, _: Random) -> Scenario:
    """These tasks are the same on every seed."""
    needs.prepare(file, assets)
    episode, evaluator = _Episode(file, assets), file.evaluator
    entries, files = references.answer(evaluator, assets)

    def put(desktop: Desktop) -> None:
        for path, asset in files.items():
            Machine.of(desktop).write_file(path, asset.read_bytes())

    return Scenario(
        instruction=file.instruction,
        setup=[episode.set_up],
        warnings=episode.failed_commands,
        checks=episode.checks(evaluator.entries, evaluator.postconfig),
        solution=solution(file.id),
        feasible=bool(evaluator.entries),
        combine=partial(_combine, evaluator.conj),
        extra_scores=(CORRECTED,),
        # Without `postconfig`, which would save the open document over the reference.
        answer=Answer(put, episode.checks(entries, ())) if entries else None,
    )
