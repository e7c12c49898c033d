"""The code that runs inside a desktop, on the image's own Python.

`daemon` and the X server live in one container, on a read-only copy of the image. `init` is process 1 of a
second container, the only one that the agent can touch.
"""
