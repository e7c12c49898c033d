"""Things that go wrong on a desktop through nobody's fault, and that an agent has to cope with."""
