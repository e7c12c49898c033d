"""Set-up steps."""

from deskgym.osworld.api.setup_controller import SetupController

__all__ = ["SetupController"]
