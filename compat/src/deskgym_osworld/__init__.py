"""Marks where deskgym's `desktop_env` is installed, for `deskgym osworld exec`."""
