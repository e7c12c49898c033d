"""Collecting evidence from a desktop, reading it, and judging it on the host."""
