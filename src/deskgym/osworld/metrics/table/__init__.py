"""Metrics for spreadsheets."""
