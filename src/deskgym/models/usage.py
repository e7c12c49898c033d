"""Tokens, and what they cost."""

from typing import Annotated, NamedTuple

from pydantic import Field

from deskgym.core.validation import Record

_Count = Annotated[int, Field(ge=0, lt=2**63)]


class Usage(Record):
    """Of one call, or summed over several."""

    calls: _Count = 0
    """Those that were answered."""
    input_tokens: _Count = 0
    """All of them, cached or not."""
    cache_read_tokens: _Count = 0
    cache_write_tokens: _Count = 0
    output_tokens: _Count = 0
    """Reasoning included."""
    cost: float = Field(default=0, ge=0, lt=2**63)
    """US dollars, for the calls that have a price."""
    unpriced_calls: _Count = 0
    retries: _Count = 0
    unparsable: _Count = 0

    def __add__(self, other: "Usage") -> "Usage":
        return self.model_copy(update={name: value + getattr(other, name) for name, value in self})

    def described(self) -> str:
        unpriced = f", without {self.unpriced_calls} calls of unknown price" if self.unpriced_calls else ""
        cost = "unknown" if self.unpriced_calls == self.calls > 0 else f"${self.cost:.2f}{unpriced}"
        return (
            f"Model calls: {self.calls}. Tokens: {self.input_tokens:,} in ({self.cache_read_tokens:,} cached), "
            f"{self.output_tokens:,} out. Cost: {cost}. "
            f"Retries: {self.retries}. Unparsable replies: {self.unparsable}."
        )


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cached: float


def cost(usage: Usage, model: str, vendor: str | None, price: Price | None) -> float | None:
    """At the vendor's list price; if there is none, at `price`; without that, None."""
    if vendor:
        import genai_prices  # Its table comes with the package, and takes half a second to load.

        counts = usage.model_dump(include={"input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"})
        try:
            return float(genai_prices.calc_price(genai_prices.Usage(**counts), model, provider_id=vendor).total_price)
        except LookupError:
            return cost(usage, model, None, price)
    if price is None:
        return None
    fresh = usage.input_tokens - usage.cache_read_tokens
    return (fresh * price.input + usage.cache_read_tokens * price.cached + usage.output_tokens * price.output) / 1e6
