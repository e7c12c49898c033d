"""Watching a running desktop, and using it by hand."""
