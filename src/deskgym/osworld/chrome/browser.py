"""Playwright, attached to a desktop's Chrome, for the steps and getters that need a live page."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from deskgym.core.errors import GuestError, HarnessError
from deskgym.osworld.chrome.devtools import DevTools
from deskgym.osworld.chrome.relay import relay
from deskgym.osworld.parts import Extra

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

T = TypeVar("T")
WEB = Extra("web", "playwright")
LOAD_MS = 60_000


class PageFailed(HarnessError):
    """A page did not load, or lacks what the task expects of it."""


class PageTimeout(PageFailed):
    """It took too long."""


@contextmanager
def browsing(what: str) -> Iterator[None]:
    """Playwright's errors as ours, without its call log, which would show typed passwords."""
    from playwright import sync_api

    try:
        yield
    except sync_api.Error as error:
        kind = PageTimeout if isinstance(error, sync_api.TimeoutError) else PageFailed
        raise kind(f"Chrome could not {what}: {error.message.partition(chr(10))[0]:.300}") from None


def again(attempts: int, work: Callable[[], T]) -> T:
    """The first success, or the last failure."""
    for _ in range(attempts - 1):
        with suppress(PageFailed):
            return work()
    return work()


def idle(page: "Page") -> bool:
    """Wait for 500 ms without a connection. False if that never comes."""
    try:
        with browsing("wait for a page"):
            page.wait_for_load_state("networkidle", timeout=LOAD_MS)
    except PageFailed:
        return False
    return True


@contextmanager
def clean_tab(browser: "Browser", what: str) -> Iterator["Page"]:
    """A tab without the user's cookies or storage."""
    with browsing(what), browser.new_context(accept_downloads=False) as context:
        yield context.new_page()


def _drive(address: str, work: Callable[["Browser"], T]) -> T:
    from playwright import sync_api

    with sync_api.sync_playwright() as playwright:
        try:
            browser = playwright.chromium.connect_over_cdp(address, timeout=LOAD_MS)
        except sync_api.Error as error:
            raise GuestError(f"Cannot attach to Chrome: {error.message.partition(chr(10))[0]:.300}") from error
        with browsing("do its work"):
            return work(browser)


def attached(tools: DevTools, work: Callable[["Browser"], T]) -> T:
    """What `work` returns. Raises `GuestError` if Chrome cannot be attached to."""
    WEB.require("Driving a live page")
    try:
        # A thread of its own, as Playwright refuses one that runs an event loop.
        with ThreadPoolExecutor(1) as pool, tools.socket() as connection, relay(connection) as address:
            return pool.submit(_drive, address, work).result()
    finally:
        tools.answers()  # To Playwright, a lost desktop looks like a closed page. This raises `DesktopLost`.
