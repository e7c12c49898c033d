"""The summary of a result tree."""

from deskgym.osworld.scripts.results import log_task_completion, log_task_error

__all__ = ["log_task_completion", "log_task_error"]
