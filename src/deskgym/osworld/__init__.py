"""OSWorld's task format, translated into the core's types. Nothing below this package knows of it."""
