"""Cutting text to a budget of tokens, without a tokenizer: each model has its own, and most must be downloaded."""

import re
from itertools import islice

# Roughly where a byte-pair tokenizer cuts: words, groups of three digits, signs, and characters beyond ASCII.
_PIECE = re.compile(r"[ \t-]?[A-Z]?[a-z]{1,10}|[ \t]?[A-Z]{1,4}|\d{1,3}| ?[!-/:-@\[-`{-~]{1,2}\n?|\s{1,8}|.", re.DOTALL)
_LONG_CELL = re.compile(r"(?<=\t)([^\t]{2000})[^\t]+")


def trim(text: str, max_tokens: int) -> str:
    """What is over the budget gives way to `[...]` and a line break."""
    excess = next(islice(_PIECE.finditer(text), max(0, max_tokens), None), None)
    return f"{text[: excess.start()]}[...]\n" if excess else text


def _need(row: str) -> int:
    """A sheet's cells would push out the toolbars and dialogs, which come after them."""
    cells = row.split("\t")
    if cells[1:2] != ["table-cell"] or len(cells) < 6 or "focused" in cells[5]:
        return 0
    return 1 if cells[3] else 2


def trim_rows(table: str, max_tokens: int) -> str:
    """Whole rows are left out: first empty cells, then other cells, then the rest. A long text is cut short."""
    if trim(table, max_tokens) == table:
        return table
    rows, kept = table.split("\n"), set()
    for place in sorted(range(len(rows)), key=lambda at: _need(rows[at])):
        row = _LONG_CELL.sub(r"\1[...]", rows[place])
        if (max_tokens := max_tokens - len(_PIECE.findall(f"{row}\n"))) < 0:
            break
        rows[place] = row
        kept.add(place)
    return "\n".join([*(rows[place] for place in sorted(kept)), "[...]"])
