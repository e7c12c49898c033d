"""The local web application: runs, episodes, reviews, live desktops and manual play."""
