"""The types that every other package shares. This file imports nothing: the guest daemon loads it too."""
