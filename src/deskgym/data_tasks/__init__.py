"""Tasks written as JSON or YAML: OSWorld's fields, or a short `eval`."""
