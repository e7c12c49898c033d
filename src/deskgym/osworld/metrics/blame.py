"""For documents that libraries read bit by bit, long after they were opened."""

from deskgym.osworld.files import blaming as blaming
