"""The baseline: a prompt, an observation, and actions read from the reply's text."""
