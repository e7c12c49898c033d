"""A modular agent: perception, a plan, grounding, memory and skills, each of which can be switched off."""
