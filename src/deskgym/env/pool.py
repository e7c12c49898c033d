"""The warm pool: desktops that are set up before their episodes begin."""

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from typing import Self

from deskgym.core.desktop import Desktop, DesktopSpec, Provider
from deskgym.core.errors import DesktopLost, GuestError, UsageError, during
from deskgym.env.staging import Recipe, Staged
from deskgym.providers import sizing
from deskgym.providers.containers import ContainerProvider

MAX_WISHES = 10_000
_CORES = os.cpu_count() or 1
logger = logging.getLogger("deskgym.pool")


@dataclass(eq=False)
class _Wish:
    recipe: Recipe
    seed: int
    made: float = field(default_factory=time.monotonic)
    begun: bool = False
    staged: Future[Staged] = field(default_factory=Future)
    ready_since: float | None = None


class Pool:
    """Keeps up to `size` desktops set up for the episodes that `Environment.prepare` names, in that order.

    Each is used once. One that has waited for `max_age` seconds is destroyed, since an idle desktop does not stay as
    it was. Any number of environments and threads may share a pool.
    """

    def __init__(self, size: int, *, max_age: float = 600) -> None:
        if not (isinstance(size, int) and size >= 0 and max_age > 0):
            raise UsageError("A pool's size is a whole number from 0 on, and its max_age above 0.")
        self.size, self._max_age = size, max_age
        self._wishes: list[_Wish] = []
        self._changed, self._closed = threading.Condition(), False
        self._building = self._threads = 0
        self._fits = False
        self._cores = threading.BoundedSemaphore(max(2, _CORES))
        self._spawn(self._expire)

    @property
    def ready(self) -> int:
        """How many desktops wait now."""
        with self._changed:
            return sum(wish.ready_since is not None for wish in self._wishes)

    def wait(self, timeout: float | None = None) -> bool:
        """Until the pool is full, or all that was asked for is set up. False if `timeout` seconds came first."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._building, timeout)

    def close(self) -> None:
        """Destroy the desktops that wait, and those that environments have handed back."""
        self._shut()
        with self._changed:
            self._changed.wait_for(lambda: not self._threads)

    def _shut(self) -> None:
        """Without waiting for a set-up under way. A desktop ends with this process in any case."""
        with self._changed:
            self._closed = True
            for wish in list(self._wishes):
                self._drop(wish)
            self._changed.notify_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __deepcopy__(self, _: object) -> Self:
        """Gymnasium copies an environment's arguments."""
        return self

    def _spawn(self, work: Callable[[], object]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:  # noqa: BLE001 - no episode waits for it
                logger.error("The pool could not destroy a desktop: %s", error)
            finally:
                with self._changed:
                    self._threads -= 1
                    self._changed.notify_all()

        with self._changed:
            self._threads += 1
        threading.Thread(target=run, name="deskgym-pool", daemon=True).start()

    def _add(self, recipe: Recipe, seed: int) -> None:
        with self._changed:
            if not self._fits:  # Only now is the provider known. Later, the pool's own desktops would count twice.
                sizing.require_memory(recipe.provider, recipe.spec, {"the pool's size": self.size})
                self._fits = True
            if len(self._wishes) >= MAX_WISHES:
                raise UsageError(f"The pool already has {MAX_WISHES:,} episodes to prepare.")
            if self.size and not self._closed:
                self._wishes.append(_Wish(recipe, seed))
                self._fill()

    def _fill(self) -> None:
        """Half of the processors are left to the episodes under way."""
        for wish in self._wishes[: self.size]:
            if not (wish.begun or self._closed) and self._building < max(1, _CORES // 2):
                wish.begun = True
                self._building += 1
                self._spawn(lambda wish=wish: self._build(wish))  # type: ignore[misc]

    def _build(self, wish: _Wish) -> None:
        try:
            staged = self._stage(wish.recipe, wish.seed)
            with ExitStack() as failure, during("setup"):
                failure.callback(staged.close)
                staged.desktop.screenshot()  # The reset's own then compresses only what has changed since.
                failure.pop_all()
            wish.staged.set_result(staged)
        except BaseException as error:  # noqa: BLE001 - raised again by the reset that takes it
            wish.staged.set_exception(error)
        with self._changed:
            wish.ready_since = time.monotonic()
            self._building -= 1
            self._fill()
            self._changed.notify_all()

    def _turn_of(self, provider: Provider) -> AbstractContextManager[object]:
        """More starts at once than there are processors would only run into their deadlines."""
        return self._cores if isinstance(provider, ContainerProvider) else nullcontext()

    def _started(self, provider: Provider, spec: DesktopSpec) -> Desktop:
        with self._turn_of(provider):
            return provider.start(spec)

    def _stage(self, recipe: Recipe, seed: int, started: Callable[[Desktop], None] = lambda _: None) -> Staged:
        with self._turn_of(recipe.provider) if recipe.protocol == "deskgym" else nullcontext():  # That one sleeps.
            return recipe.stage(seed, started)

    def _expire(self) -> None:
        with self._changed:
            while not self._closed:
                ready = {it: it.ready_since for it in self._wishes[: self.size] if it.ready_since is not None}
                oldest = time.monotonic() - self._max_age
                if expired := [wish for wish, since in ready.items() if since <= oldest]:
                    # Whoever asked for it may have gone, and what they asked for next must not block the pool in turn.
                    self._wishes = [it for it in self._wishes if it.begun or it.made > oldest]
                    for wish in expired:
                        self._drop(wish)
                else:
                    self._changed.wait(min(ready.values()) - oldest if ready else None)

    def _drop(self, wish: _Wish) -> None:
        def destroy() -> None:
            if failure := wish.staged.exception():
                logger.debug("A desktop that nobody took had failed: %s", failure)
            else:
                wish.staged.result().close()

        self._wishes.remove(wish)
        if wish.begun:
            self._spawn(destroy)
        self._fill()

    def _find(self, recipe: Recipe, seed: int) -> _Wish | None:
        key = recipe.key(seed)
        return next((it for it in self._wishes if it.seed == seed and it.recipe.key(seed) == key), None)

    def _forget(self, recipe: Recipe, seed: int) -> None:
        """That episode will not be played after all."""
        with self._changed:
            if wish := self._find(recipe, seed):
                self._drop(wish)

    def _take(self, recipe: Recipe, seed: int, started: Callable[[Desktop], None]) -> tuple[Staged, bool]:
        """A desktop, and whether it is from the pool. A set-up that failed there raises here.

        `started` is given only a desktop that has yet to be set up. The caller calls `_refill` afterwards.
        """
        with self._changed:
            if wish := self._find(recipe, seed):
                self._wishes.remove(wish)
                if wish.ready_since is None:
                    self._fill()
        if wish and wish.begun:
            began, staged = time.perf_counter(), wish.staged.result()
            try:
                staged.desktop.windows()
            except (DesktopLost, GuestError) as error:
                logger.warning("A desktop was lost in the pool, so another is started: %s", error)
                self._retire(staged)
            else:
                staged.timings = {"start": time.perf_counter() - began}
                return staged, True
        return self._stage(recipe, seed, started), False

    def _refill(self) -> None:
        """Only once a warm reset is over, which a new set-up beside it would slow down."""
        with self._changed:
            self._fill()

    def _retire(self, staged: Staged) -> None:
        """Destroying a desktop takes longer than all the rest of a warm reset."""
        if self._closed:
            staged.close()
        else:
            self._spawn(staged.close)
