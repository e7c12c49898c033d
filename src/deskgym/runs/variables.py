"""Which of the driver's environment variables a run needs on other machines.

A key goes only with a run that uses it: for its models, its provider, its run folder's store or its tasks' assets.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from deskgym.core.desktop import Provider
from deskgym.core.errors import UsageError
from deskgym.core.task import Task
from deskgym.models.endpoints import SERVER_KEY, Endpoint, locate
from deskgym.providers.clouds.base import CloudProvider
from deskgym.providers.machines import disks
from deskgym.providers.machines.base import OWN, MachineProvider
from deskgym.runs.records import Settings
from deskgym.runs.stores import Place, Url

_SECRET = re.compile(r"\w*(KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|CONNECTION_STRING)\w*")
_OF_ONE_MACHINE = re.compile(r"DESKGYM_(CACHE|UPLOADS|LOCAL_PROVIDER)|\w+_(FILE|PATH|PROFILE|CREDENTIALS)")
_OF_MODELS = re.compile(r"\w+_API_KEY|AZURE_OPENAI_\w+|AWS_BEARER_TOKEN_\w+")
"""These share a prefix with a cloud's variables, and are none of them."""

# Of the names that match a pattern of settings, secrets are left out. A pattern of credentials takes them too.
_GENERAL_SETTINGS = r"DESKGYM_(?!REMOTE)\w+|HF_ENDPOINT"
_LOCAL_SETTINGS = (
    r"PATH|HOME|USER|TMPDIR|XDG_\w+|DESKGYM_(?!REMOTE)\w+|DOCKER_\w+|CONTAINERS?_\w+|(?i:(https?|all|no)_proxy)"
    r"|SSL_CERT_\w+|\w+_CA_BUNDLE|CLOUDSDK_CONFIG|FSSPEC_CONFIG_DIR"
)
_MODEL_SETTINGS = {
    "openai": r"OPENAI_\w+",
    "azure": r"AZURE_OPENAI_\w+",
    "anthropic": r"ANTHROPIC_\w+",
    "bedrock": r"ANTHROPIC_BEDROCK_\w+|AWS_\w+",
    "vertex": r"ANTHROPIC_VERTEX_\w+|CLOUD_ML_REGION|GOOGLE_CLOUD_\w+",
    "gemini": r"GEMINI_\w+|GOOGLE_(GENAI|GEMINI|CLOUD)_\w+",
}
_AWS_CREDENTIALS = r"AWS_\w+"
_AZURE_STORE_CREDENTIALS = r"AZURE_(STORAGE|CLIENT|TENANT)_\w+"
_STORE_CREDENTIALS = {
    **dict.fromkeys(("s3", "s3a"), _AWS_CREDENTIALS),
    **dict.fromkeys(("gs", "gcs"), r"GOOGLE_CLOUD_\w+|GOOGLE_APPLICATION_CREDENTIALS"),
    **dict.fromkeys(("az", "abfs", "abfss"), _AZURE_STORE_CREDENTIALS),
    "hf": "HF_TOKEN",
}


def _matching(pattern: str, but: re.Pattern[str]) -> list[str]:
    return [name for name in os.environ if re.fullmatch(pattern, name) and not but.fullmatch(name)]


def _settings(pattern: str) -> list[str]:
    return _matching(pattern, but=_SECRET)


def _credentials(pattern: str) -> list[str]:
    return _matching(pattern, but=_OF_MODELS)


def _of_model(endpoint: Endpoint) -> Iterator[str]:
    yield endpoint.variable
    if endpoint.variable != SERVER_KEY and endpoint.service in _MODEL_SETTINGS:
        yield from _settings(_MODEL_SETTINGS[endpoint.service])
    if endpoint.service == "bedrock" and not endpoint.key(required=False):
        yield from _credentials(_AWS_CREDENTIALS)


def _of_provider(name: str, provider: Provider) -> Iterator[str]:
    if name.strip().lower().startswith(("http://", "https://")):
        yield "DESKGYM_TOKEN"
    if name.partition("@")[0].strip() == "remote" or (isinstance(provider, MachineProvider) and provider.kind != OWN):
        yield from _credentials(r"DESKGYM_REMOTE\w*")
    if isinstance(provider, CloudProvider):
        yield from _credentials(rf"(OSWORLD_)?{provider.name.upper()}_\w+|ENABLE_TTL|DEFAULT_TTL_MINUTES")
        yield from _settings(r"GOOGLE_CLOUD_\w+") if provider.name == "gcp" else ()


def _of_store(out: Place) -> Iterator[str]:
    if isinstance(out, Url):
        yield from _credentials(rf"FSSPEC_{re.escape(out.protocol.upper())}(_\w+)?")
        yield from _credentials(_STORE_CREDENTIALS[out.protocol]) if out.protocol in _STORE_CREDENTIALS else ()


def _uses_the_hub(tasks: Sequence[Task]) -> bool:
    return any(b"huggingface.co/" in Path(file).read_bytes() for file in {task.source for task in tasks} if file)


def _values(names: Collection[str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name in names}


def for_nodes(
    tasks: Sequence[Task],
    settings: Settings,
    provider: Provider,
    out: Place,
    endpoints: Collection[Endpoint],
    named: Sequence[str] = (),
) -> dict[str, str]:
    """Choose the variables for the nodes that play a run.

    `endpoints` are the models that its agent, its user and its judge were built with. The user has `named` others.
    """
    for name in named:
        if "=" in name:
            raise UsageError(f"--ray-env takes a name alone: export {name.partition('=')[0]}, and give its name.")
        if name not in os.environ:
            raise UsageError(f"--ray-env names the variable {name!r}, which is not set.")
    endpoints = list(endpoints)
    if (model := settings.model) and not any(it.name in model or model in it.name for it in endpoints):
        with suppress(UsageError):  # A user's agent calls its model by itself, and may name it in any way.
            endpoints.append(locate(model))
    names = {*_settings(_GENERAL_SETTINGS), *_of_provider(settings.provider, provider), *_of_store(out)}
    names.update(name for endpoint in endpoints for name in _of_model(endpoint))
    if "HF_TOKEN" in os.environ and _uses_the_hub(tasks):
        names.add("HF_TOKEN")
    chosen = _values({*named, *(name for name in names if not _OF_ONE_MACHINE.fullmatch(name))})
    if isinstance(provider, MachineProvider) and provider.kind == OWN:
        chosen["DESKGYM_MACHINE_KEY"] = disks.machine_key().decode()
    return chosen


def for_own_machine(out: Place | None = None) -> dict[str, str]:
    """Choose the variables for a process beside the driver, which may write to `out`. They too pass through Ray."""
    return _values({*_settings(_LOCAL_SETTINGS), *(_of_store(out) if out else ())})
