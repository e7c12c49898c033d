"""Where a run's log goes."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from deskgym.core.terminal import printable


class _Printable(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


@contextmanager
def logged(level: str, *, sdebug: bool) -> Iterator[None]:
    """To standard output and to `logs/`, as in OSWorld."""
    Path("logs").mkdir(exist_ok=True)
    stamp, logger = f"{datetime.now():%Y%m%d@%H%M%S}", logging.getLogger("desktopenv")
    handlers: dict[logging.Handler, str] = {
        logging.StreamHandler(sys.stdout): level,
        logging.FileHandler(f"logs/normal-{stamp}.log", encoding="utf-8"): "INFO",
        logging.FileHandler(f"logs/debug-{stamp}.log", encoding="utf-8"): "DEBUG",
    }
    if sdebug:
        handlers[logging.FileHandler(f"logs/sdebug-{stamp}.log", encoding="utf-8")] = "DEBUG"
    logger.setLevel(logging.DEBUG)
    for handler, least in handlers.items():
        handler.setLevel(least)
        handler.setFormatter(_Printable("[%(asctime)s %(levelname)s] %(message)s"))
        logger.addHandler(handler)
    try:
        yield
    finally:
        for handler in handlers:
            logger.removeHandler(handler)
            handler.close()
