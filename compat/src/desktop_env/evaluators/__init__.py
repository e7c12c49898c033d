"""Metrics and getters."""
