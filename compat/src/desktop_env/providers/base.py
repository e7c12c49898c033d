"""What a provider implements."""

from deskgym.osworld.api.providers import Provider, VMManager

__all__ = ["Provider", "VMManager"]
