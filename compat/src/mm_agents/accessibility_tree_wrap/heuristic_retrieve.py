"""Filtering and marking the nodes of an accessibility tree."""

from deskgym.osworld.agents.nodes import draw_bounding_boxes, filter_nodes, find_leaf_nodes, judge_node

__all__ = ["draw_bounding_boxes", "filter_nodes", "find_leaf_nodes", "judge_node"]
