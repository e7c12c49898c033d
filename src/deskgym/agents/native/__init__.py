"""Models that were trained to use a computer, each in its own vocabulary."""
