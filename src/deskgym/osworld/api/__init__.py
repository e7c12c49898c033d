"""OSWorld's Python API on the core. The distribution in `compat/` gives it OSWorld's import names."""
