"""Benchmarks: deskgym beside the method of OSWorld, in one run on one desktop."""
