"""What OSWorld's scripts import from here, whichever provider they use."""
