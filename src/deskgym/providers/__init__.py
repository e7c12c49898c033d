"""The ways to get a desktop."""

from deskgym.core import registry
from deskgym.core.desktop import Provider


def load_provider(provider: str | Provider) -> Provider:
    """The provider with this name or at this `module:Class`. A provider itself is returned as it is."""
    loaded: Provider = registry.load("provider", provider)() if isinstance(provider, str) else provider
    return loaded
