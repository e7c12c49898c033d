"""Play OSWorld's tasks and write its result tree. The same command again does the tasks that have no result."""

import argparse
import logging
import shutil
import sys
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from queue import Empty, SimpleQueue
from statistics import fmean
from typing import Any

from filelock import FileLock, Timeout

from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import HarnessError, HostError, Unavailable, UsageError, during
from deskgym.core.terminal import printable
from deskgym.models.budget import Budget, Limits
from deskgym.models.journal import Journal
from deskgym.osworld.api import tasks
from deskgym.osworld.api.environment import DesktopEnv
from deskgym.osworld.api.links import Hosted
from deskgym.osworld.result_layout import RESULT
from deskgym.osworld.scripts import agents, flags, logs, plan, results, show_result
from deskgym.osworld.scripts.episode import run_single_example
from deskgym.osworld.scripts.plan import Job
from deskgym.providers import load_provider, sizing
from deskgym.runs.crashes import CrashWatch
from deskgym.runs.folder import RunFolder

_LOCK = ".lock"
_LOCAL_MACHINES = ("docker", "virtualbox", "vmware")
logger = logging.getLogger("desktopenv.experiment")


class _Run:
    """Workers are threads, each with an environment and an agent, that draw from one queue."""

    def __init__(self, args: argparse.Namespace, jobs: Sequence[Job], budget: Budget) -> None:
        self.args, self._budget = args, budget
        self.scores: list[float] = []
        self.errors: list[str] = []
        self._waiting: SimpleQueue[Job] = SimpleQueue()
        self._stop = threading.Event()
        self._crashes = CrashWatch(args.agent or "PromptAgent", (job.name for job in jobs))
        self._watching = threading.Lock()
        for job in jobs:
            self._waiting.put(job)

    def play(self, workers: Sequence[tuple[DesktopEnv, Any]]) -> None:
        """The threads are daemons: an agent stuck in a call must not keep Ctrl+C waiting."""
        ended: SimpleQueue[BaseException | None] = SimpleQueue()

        def work(env: DesktopEnv, agent: Any) -> None:
            try:
                with env:
                    while not self._stop.is_set():
                        self._claim(job := self._waiting.get_nowait(), env, agent)
                        self._watch(job)
            except BaseException as error:  # noqa: BLE001 - raised again in the main thread
                ended.put(None if isinstance(error, Empty) else error)

        for worker in workers:
            threading.Thread(target=work, args=worker, daemon=True).start()
        try:
            for _ in workers:
                if error := ended.get():
                    raise error
        finally:
            self._stop.set()

    def _watch(self, job: Job) -> None:
        outcome = results.read(job.folder)
        ending = (outcome.ending or "done") if outcome.status == "scored" else None
        with self._watching:
            self._crashes.add(job.name, ending, outcome.traceback)

    def _claim(self, job: Job, env: DesktopEnv, agent: Any) -> None:
        """Only this task's folder is emptied, and only while no other run holds it."""
        job.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(job.folder / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.info("%s: another run is playing it", job.name)
            return
        try:
            if not (job.folder / RESULT).exists():
                for left in job.folder.iterdir():
                    if left.is_dir() and not left.is_symlink():
                        shutil.rmtree(left)
                    elif left.name != _LOCK:
                        left.unlink()
                self._attempt(job, env, agent)
        finally:
            lock.release()

    def _attempt(self, job: Job, env: DesktopEnv, agent: Any) -> None:
        args, scores = self.args, list[float]()
        logger.info("%s: %s", job.name, job.instruction)
        journal = Journal(self._budget, self._stop, RunFolder(job.folder).write)
        try:
            with during("runner"), journal.opened():
                self._budget.check()
                if job.web and not env._online:  # `reset` lets a guess pass, but here a 0 would lower the rate.
                    raise tasks.offline(job.web)
                run_single_example(agent, env, job.example, args.max_steps, job.instruction, args, job.folder, scores)
        except HostError:
            raise
        except Unavailable as absent:
            logger.warning("%s: skipped: %s", job.name, absent)
            self._record(job, results.Outcome(status="skipped", reason=str(absent)))
        except HarnessError as error:
            if not self._stop.is_set():  # Otherwise its desktop was closed under it.
                logger.error("%s: error (%s): %s", job.name, error.phase, error)
                logger.debug("Its traceback:", exc_info=error)
                self.errors.append(job.name)
                results.append(job.folder / "traj.jsonl", {"Error": f"{job.name} - {error}"})
                self._record(job, results.Outcome(status="error", reason=f"{error.phase}: {error}"))
        else:
            logger.info("%s: scored %g", job.name, *scores)
            self.scores += scores

    def _record(self, job: Job, outcome: results.Outcome) -> None:
        results.store(job.folder, outcome)
        results.log_task(job.example, job.folder, self.args, outcome.status, None, outcome.reason)


def _environment(args: argparse.Namespace, kind: type, *, proxy: bool) -> DesktopEnv:
    shared = "provider_name region path_to_vm action_space cache_dir headless os_type client_password network"
    return DesktopEnv(
        **{name: getattr(args, name) for name in shared.split()},
        screen_size=(args.screen_width, args.screen_height),
        require_a11y_tree=args.observation_type != "screenshot" and hasattr(kind, "predict"),
        enable_proxy=proxy,
    )


def _require_memory(env: DesktopEnv, count: int) -> None:
    """For `count` environments like this one. A user's own provider does not tell where its machines run."""
    if isinstance(env.link, Hosted):
        sizing.require_memory(env.link.provider, DesktopSpec(), {"--num_envs": count})
    elif env.provider_name in _LOCAL_MACHINES:
        sizing.require_memory(load_provider(env.provider_name), DesktopSpec(), {"--num_envs": count})


def main(arguments: Sequence[str], *, multienv: bool = False) -> int:
    """Returns 2 if a task file was refused, and otherwise 1 after a harness error."""
    command, observation = ("run-multienv", "screenshot") if multienv else ("run", "a11y_tree")
    args = flags.for_run(command, __doc__, arguments, observation)
    kind = agents.load(args)
    budget = Budget(Limits.given(args.concurrency, args.max_cost, args.price, Limits.retries))
    folder = plan.model_folder(args)
    jobs, refusals = plan.jobs(args)
    with flags.live_view(args), ExitStack() as stack:
        try:
            stack.enter_context(logs.logged(args.log_level, sdebug=not multienv))
            plan.keep_flags(args)
        except OSError as error:
            raise UsageError(f"Cannot write {error.filename}: {error.strerror}.") from None
        for refusal in refusals:
            print(f"deskgym: {printable(str(refusal))}", file=sys.stderr)
        left = Counter(job.folder.parent.name for job in jobs)
        logger.info("Tasks left: %s", ", ".join(f"{domain} {count}" for domain, count in left.items()) or "none")
        envs, count = list[DesktopEnv](), min(args.num_envs, len(jobs))
        while len(envs) < count:
            envs.append(stack.enter_context(_environment(args, kind, proxy=multienv)))
            if len(envs) == 1:
                _require_memory(envs[0], count)
        with Journal(budget).opened():
            workers = [(env, agents.build(kind, env, args)) for env in envs]
        run = _Run(args, jobs, budget)
        run.play(workers)
        if budget.spent.calls:
            logger.info("%s", budget.spent.described())
        if run.scores:
            logger.info("Average score of the %d tasks scored now: %g", len(run.scores), fmean(run.scores))
    show_result.show(folder, detailed=False)
    return 2 if refusals else int(bool(run.errors))
