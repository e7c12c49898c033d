"""The ways to get a desktop."""

from collections.abc import Iterable
from pathlib import Path

from deskgym.core import registry
from deskgym.core.desktop import Provider
from deskgym.core.disks import Adaptable
from deskgym.core.errors import HostError, Unavailable
from deskgym.core.task import Task


def load_provider(provider: str | Provider) -> Provider:
    """The provider with this name or at this `module:Class`. A provider itself is returned as it is."""
    loaded: Provider = registry.load("provider", provider)() if isinstance(provider, str) else provider
    return loaded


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
            except HostError as error:
                raise HostError(f"{task.source or task.id}: image: {error}") from None
    return images
