"""OSWorld's published images, by region and screen size."""

from deskgym.osworld.api.providers import IMAGE_ID_MAP

__all__ = ["IMAGE_ID_MAP"]
