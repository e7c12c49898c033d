"""OSWorld's guest protocol, both ways: our desktops serve it, and the `remote` provider speaks it."""
