"""Metrics for presentations."""
