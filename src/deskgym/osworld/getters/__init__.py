"""Getters: where a metric's inputs come from."""
