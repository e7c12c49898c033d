"""Proving that tasks can be trusted."""
