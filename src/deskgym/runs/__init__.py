"""Playing episodes, and the folders in which they are kept."""
