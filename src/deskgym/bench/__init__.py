"""The benchmark. Each part is a module with `measure(provider, repeats)`, and `describe` for what that found."""

PARTS = {
    "speed": "speed",
    "reset": "resets",
    "memory": "memory",
    "idle": "idling",
    "density": "density",
    "import": "importing",
    "throughput": "throughput",
    "stale": "staleness",
    "endurance": "endurance",
    "growth": "growth",
    "viewer": "viewing",
    "scheduling": "scheduling",
    "pool": "pool",
    "rollouts": "rollouts",
}
