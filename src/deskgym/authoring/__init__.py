"""What tasks are written with. The `__all__` of each module is public, and the manual describes just those names."""
