"""Stored runs as data sets."""
