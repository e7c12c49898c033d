"""Metrics of VLC, sound and video."""
