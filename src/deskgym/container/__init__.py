"""Containers on runc, for root and for ordinary users. Image builds and sandbox desktops both use them."""
