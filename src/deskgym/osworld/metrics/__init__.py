"""OSWorld's metrics, under their names there and with its scores. Each also gives a reason."""
