"""What tasks are written with. The names that docs/checks.md and docs/services.md list are public."""
