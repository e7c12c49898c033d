"""OSWorld's ways to read a reply."""

import ast
import json
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from deskgym.agents.prompt.replies import WORDS, fenced, pieces


def _one_statement_a_line(code: str) -> str:
    """OSWorld cuts at every semicolon. Those in a text or under a loop are left, since that would break them."""
    try:
        statements = ast.parse(code).body
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return code
    lines = [bytearray(line) for line in code.encode().splitlines()]  # The tree counts columns in bytes.
    for before, after in reversed(list(pairwise(statements))):
        if before.end_lineno == after.lineno:
            lines[after.lineno - 1][before.end_col_offset : after.col_offset] = b"\n"
    return b"\n".join(lines).decode().removesuffix(";")


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def parse_code_from_string(input_string: str) -> list[str]:
    return [_one_statement_a_line(piece) for piece in pieces(input_string)]


def parse_code_from_som_string(input_string: str, masks: Sequence[Sequence[int]]) -> list[str]:
    tags = "".join(f"tag_{n}=({x + w // 2}, {y + h // 2})\n" for n, (x, y, w, h) in enumerate(masks, 1))
    return [code if code in WORDS else tags + code for code in parse_code_from_string(input_string)]


def parse_actions_from_string(input_string: str) -> list[Any] | str:
    """As in OSWorld, bad JSON in a block gives the error as text, and in a bare reply raises `ValueError`."""
    if (text := input_string.strip()) in WORDS:
        return [text]
    if not (blocks := re.findall(r"```json\s(.*?)```", text, re.DOTALL) or fenced(text)):
        return [_json(text)]
    try:
        return [block.strip() if block.strip() in WORDS else _json(block) for block in blocks]
    except ValueError as error:
        return f"Failed to parse JSON: {error}"
