"""Ways to get a machine."""

from deskgym.osworld.api.providers import create_vm_manager_and_provider

__all__ = ["create_vm_manager_and_provider"]
