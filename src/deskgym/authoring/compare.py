"""Comparisons that explain themselves."""

from deskgym.grading.verdicts import all_of, equal, holds, same_items

__all__ = ["all_of", "equal", "holds", "same_items"]
