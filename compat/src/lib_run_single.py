"""One episode, written to OSWorld's result tree."""

from deskgym.osworld.scripts.episode import run_single_example, setup_logger

__all__ = ["run_single_example", "setup_logger"]
