"""A model that works for the harness, and answers with a JSON object of a given form."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from deskgym.core.errors import HarnessError
from deskgym.core.validation import explain
from deskgym.models.endpoints import locate
from deskgym.models.messages import Message, Picture, Sampling
from deskgym.models.model import Model

Form = TypeVar("Form", bound=BaseModel)
_TRIES = 3


class Questioner:
    def __init__(self, name: str) -> None:
        self.name, self._model = name, Model(locate(name), Sampling())

    def ask(self, role: str, parts: Sequence[str | Picture], form: type[Form], purpose: str) -> Form:
        """A model that keeps missing the form is the harness's fault, not the agent's."""
        messages = [Message("system", [role]), Message("user", parts)]
        for _ in range(_TRIES):
            text = self._model.chat(messages, purpose).text
            try:
                return form.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
            except ValidationError as error:
                fault = explain(error)
            messages += [
                Message("assistant", [text or "Nothing"]),
                Message("user", [f"That is not the form: {fault}."]),
            ]
        raise HarnessError(f"The {purpose}'s model {self.name!r} gave no usable reply in {_TRIES} tries: {fault}.")
