"""Calling models: one way to name them, retry, limit, price and record their calls."""

from typing import Literal

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
