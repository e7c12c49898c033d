"""The tags of the built-in tasks."""

from typing import Literal

Difficulty = Literal["easy", "medium", "hard"]
Skill = Literal[
    "calculation", "charts", "coding", "communication", "data-cleaning", "data-entry", "drawing", "editing",
    "export", "files", "formatting", "forms", "formulas", "layout", "lookup", "media", "navigation", "organising",
    "reading-pictures", "search", "settings", "transfer",
]  # fmt: skip


def tags(difficulty: Difficulty, *skills: Skill, terminal: bool = False, twin: bool = False) -> frozenset[str]:
    """`terminal`: it can reasonably be done in the terminal alone. `twin`: some seeds make it infeasible."""
    flags = {"terminal": terminal, "twin": twin}
    return frozenset({difficulty, *(f"skill:{skill}" for skill in skills), *(name for name in flags if flags[name])})
