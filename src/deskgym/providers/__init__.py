"""The ways to get a desktop."""

import os
from collections.abc import Iterable
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, cast

from deskgym.core import registry
from deskgym.core.desktop import Provider
from deskgym.core.disks import Adaptable
from deskgym.core.errors import HostError, Unavailable, UsageError
from deskgym.core.task import Task

if TYPE_CHECKING:
    from deskgym.providers.containers import ContainerProvider


def load_provider(provider: str | Provider) -> Provider:
    """The provider `NAME` or `module:Class`, either with `@IMAGE`, or a server's URL. A provider stays as it is."""
    if not isinstance(provider, str):
        return provider
    if provider.strip().lower().startswith(("http://", "https://")):
        from deskgym.providers.served import ServedProvider

        return ServedProvider(provider.strip())
    name, _, image = provider.strip().partition("@")
    kind = registry.load("provider", name)
    if not image:
        return cast(Provider, kind())
    try:
        signature(kind).bind(image)
    except TypeError:
        raise UsageError(f"The provider {name} makes its own desktops, and takes no image such as {image}.") from None
    return cast(Provider, kind(image))


def local_provider() -> "ContainerProvider":
    """The one that builds images and starts boxes on this machine."""
    return container_provider(os.environ.get("DESKGYM_LOCAL_PROVIDER") or registry.DEFAULT_PROVIDER)


def container_provider(name: str) -> "ContainerProvider":
    from deskgym.providers.containers import ContainerProvider

    if not isinstance(provider := load_provider(name), ContainerProvider):
        raise UsageError(f"The provider {name} keeps no container image: name sandbox, docker or podman.")
    return provider


def provider_for(task: Task, provider: Provider) -> Provider:
    """The provider of desktops with the task's own software and saved state. Raises `Unavailable` if there is none."""
    if task.image is None and task.initial_state is None:
        return provider
    if not isinstance(provider, Adaptable):
        raise Unavailable("The task needs what the provider lacks: an extended image or a saved state.")
    return provider.adapted(task.image, None if task.initial_state is None else Path(task.initial_state))


def extended_images(tasks: Iterable[Task], provider: Provider) -> dict[str, str]:
    """Builds the images that tasks extend, before any desktop starts. Returns their ids, by task."""
    images = {}
    for task in tasks:
        if task.image and isinstance(provider, Adaptable):
            try:
                images[task.id] = provider_for(task, provider).prepare()
            except Unavailable:
                continue  # Each of its episodes is skipped, with that reason.
            except HostError as error:
                raise HostError(f"{task.source or task.id}: image: {error}") from None
    return images
