"""Programs that run inside a desktop. The host only reads their text."""
