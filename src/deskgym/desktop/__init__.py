"""Driving a running desktop from the host."""
