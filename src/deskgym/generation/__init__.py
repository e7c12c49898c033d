"""Data tasks that a model proposes, and that are kept only once they are proven."""
