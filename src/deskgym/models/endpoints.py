"""From `--model [SERVICE:]NAME[@URL]` to where the model is, and the key that opens it."""

import os
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from deskgym.core.errors import UsageError

Wire = Literal["openai", "anthropic", "gemini"]
SERVER_KEY = "DESKGYM_SERVER_KEY"


class _Service(NamedTuple):
    wire: Wire
    keys: tuple[str, ...]
    """The variables that may hold its key. The first that is set counts."""
    vendor: str | None
    """Its name in the table of prices."""
    url: str | None = None


_SERVICES = {
    "openai": _Service("openai", ("OPENAI_API_KEY",), "openai"),
    "azure": _Service("openai", ("AZURE_OPENAI_API_KEY",), "azure"),
    "anthropic": _Service("anthropic", ("ANTHROPIC_API_KEY",), "anthropic"),
    "bedrock": _Service("anthropic", ("AWS_BEARER_TOKEN_BEDROCK",), "aws"),
    "vertex": _Service("anthropic", ("CLOUDSDK_AUTH_ACCESS_TOKEN",), "google"),
    "gemini": _Service("gemini", ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GENAI_API_KEY"), "google"),
    "together": _Service("openai", ("TOGETHER_API_KEY",), "together", "https://api.together.xyz/v1"),
    "groq": _Service("openai", ("GROQ_API_KEY",), "groq", "https://api.groq.com/openai/v1"),
    "dashscope": _Service("openai", ("DASHSCOPE_API_KEY",), None, "https://dashscope.aliyuncs.com/compatible-mode/v1"),
}
_BY_NAME = {"claude": "anthropic", "gemini": "gemini"}


@dataclass(frozen=True)
class Endpoint:
    """It holds no secret: the key is read when it is needed."""

    service: str
    name: str
    wire: Wire
    keys: tuple[str, ...]
    vendor: str | None
    url: str | None

    @property
    def variable(self) -> str:
        """The one that holds the key, or should."""
        return next((name for name in self.keys if os.environ.get(name, "").strip()), self.keys[0])

    def key(self, *, required: bool = True) -> str | None:
        key = os.environ.get(self.variable, "").strip()
        if not key and required:
            other = f" For a compatible server, write openai:{self.name}." * (self.service in _BY_NAME.values())
            own = " For a server of your own, set OPENAI_BASE_URL." * (self.service == "openai")
            raise UsageError(f"The model {self.name!r} needs a key: set {self.variable}.{other}{own}")
        if not re.fullmatch("[!-~]*", key):
            raise UsageError(f"{self.variable} holds a space or another character that no key has.")
        return key or None

    @property
    def place(self) -> str:
        """For messages."""
        return urlsplit(self.url).netloc.rpartition("@")[2] if self.url else self.service


def checked_url(url: str, source: str) -> str:
    """A server's base, with `/v1` if it has no path."""
    try:
        parts = urlsplit(url := url.strip().rstrip("/"))
        good = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        good = False
    if not good:
        raise UsageError(f"{source} must be an address such as http://127.0.0.1:8000/v1.")
    return url if parts.path else f"{url}/v1"


def locate(model: str, default: str | None = None) -> Endpoint:
    """Without a service, it is `default`, or else the one that the name suggests."""
    name, *url = re.split(r"@(?=https?://)", model.strip(), maxsplit=1)
    service, _, rest = name.partition(":")
    if service in _SERVICES and rest:
        name = rest
    else:
        suggested = next((service for start, service in _BY_NAME.items() if name.startswith(start)), "openai")
        service = "openai" if url else default or suggested
    if not name or not name.isprintable():
        raise UsageError("--model needs a model's name.")
    wire, keys, vendor, base = _SERVICES[service]
    if url:
        if service != "openai" or set(url[0]) & set("@?"):  # It is stored with the run.
            raise UsageError(f"An address after @ is for a compatible server, and holds no secret: set {SERVER_KEY}.")
        keys, vendor, base = (SERVER_KEY,), None, checked_url(url[0], "What follows @ in a model's name")
    elif service == "openai" and (given := os.environ.get("OPENAI_BASE_URL", "").strip()):
        base = checked_url(given, "OPENAI_BASE_URL")
    return Endpoint(service, name, wire, keys, vendor, base)
