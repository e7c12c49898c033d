"""Workflows of a hundred steps or so across applications, with checkpoints."""
