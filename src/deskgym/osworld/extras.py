"""The optional parts of the install, which are looked for before any desktop starts."""

from dataclasses import dataclass
from importlib.util import find_spec

from deskgym.core.errors import Unavailable
from deskgym.core.optional import needing


@dataclass(frozen=True)
class Extra:
    """An extra, and the modules that it brings."""

    name: str
    modules: tuple[str, ...]

    def _missing(self) -> str | None:
        """Nothing is imported: some of these take seconds."""
        return next((module for module in self.modules if find_spec(module) is None), None)

    def require(self, user: str) -> None:
        """For one step, getter or metric. Without the extra, its task is skipped."""
        if missing := self._missing():
            raise Unavailable(f"{user} needs {missing}: pip install 'deskgym[{self.name}]'.")

    def insist(self, user: str) -> None:
        """For a whole feature. Without the extra, using it is bad usage."""
        with needing(user, f"'deskgym[{self.name}]'"):
            if missing := self._missing():
                raise ModuleNotFoundError(name=missing)


OSWORLD = Extra(
    "osworld", ("pandas", "scipy", "skimage", "av", "rapidfuzz", "tldextract", "huggingface_hub", "cssselect", "dotenv")
)
AUDIO = Extra("audio", ("soxr",))
OCR = Extra("ocr", ("rapidocr", "onnxruntime"))
PDF = Extra("pdf", ("pymupdf", "pypdf", "pdfplumber"))
WEB = Extra("web", ("playwright",))
