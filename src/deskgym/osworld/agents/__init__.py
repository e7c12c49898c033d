"""OSWorld's `PromptAgent`, and agents of its kind in our episode loop."""
