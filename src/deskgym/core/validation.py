"""Pydantic as deskgym uses it."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Record(BaseModel):
    # Building a validator waits for its first use, which keeps imports quick. A docstring would pass to JSON schemas.
    model_config = ConfigDict(frozen=True, defer_build=True)


def explain(error: ValidationError) -> str:
    """Names the first few faulty fields, and what is wrong with each."""
    faults: dict[str, str] = {}
    for fault in error.errors(include_url=False, include_input=False):
        # The branches of a union appear in the location under names that no user wrote.
        field = ".".join(str(part)[:60] for part in fault["loc"] if "[" not in str(part))
        faults.setdefault(field, fault["msg"].removeprefix("Value error, ").rstrip("."))
    return "; ".join(f"{field}: {message}" if field else message for field, message in list(faults.items())[:3])
