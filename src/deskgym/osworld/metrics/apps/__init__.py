"""Metrics for applications other than the office suite, and for the system."""
