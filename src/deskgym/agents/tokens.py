"""Cutting text to a budget of tokens, without a tokenizer: each model has its own, and most must be downloaded."""

import re
from itertools import islice

# Roughly where a byte-pair tokenizer cuts: words, groups of three digits, signs, and characters beyond ASCII.
_PIECE = re.compile(r"[ \t-]?[A-Z]?[a-z]{1,10}|[ \t]?[A-Z]{1,4}|\d{1,3}| ?[!-/:-@\[-`{-~]{1,2}\n?|\s{1,8}|.", re.DOTALL)


def trim(text: str, max_tokens: int) -> str:
    """What is over the budget gives way to `[...]` and a line break."""
    excess = next(islice(_PIECE.finditer(text), max(0, max_tokens), None), None)
    return f"{text[: excess.start()]}[...]\n" if excess else text


def trim_rows(table: str, max_tokens: int) -> str:
    """The same, but no row is cut in two, which would leave a wrong number."""
    cut = trim(table, max_tokens)
    return table if cut == table else cut[:-1].rpartition("\n")[0] + "\n[...]"
