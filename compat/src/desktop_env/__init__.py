"""OSWorld's import names. The code is in deskgym."""
