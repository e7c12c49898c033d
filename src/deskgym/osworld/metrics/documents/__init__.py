"""Metrics of text documents."""
