"""The desktop image: its recipe, and building it into the user's cache."""
