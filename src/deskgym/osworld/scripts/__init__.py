"""OSWorld's scripts, with their flags and their result tree. Each command's module has `main(arguments)`."""
