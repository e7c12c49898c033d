"""Mail and web sites that a task starts for one episode. Their state is outside the desktop."""
