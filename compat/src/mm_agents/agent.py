"""`PromptAgent` and its helpers.

`mm_agents` has no `__init__.py`, so that an OSWorld checkout's own modules of that package come first.
"""

from deskgym.osworld.agents.nodes import linearize_accessibility_tree, tag_screenshot
from deskgym.osworld.agents.prompt_agent import PromptAgent, encode_image, trim_accessibility_tree
from deskgym.osworld.agents.replies import parse_actions_from_string, parse_code_from_som_string, parse_code_from_string

__all__ = [
    "PromptAgent",
    "encode_image",
    "linearize_accessibility_tree",
    "parse_actions_from_string",
    "parse_code_from_som_string",
    "parse_code_from_string",
    "tag_screenshot",
    "trim_accessibility_tree",
]
