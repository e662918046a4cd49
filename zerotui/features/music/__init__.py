"""This feature shows a live spectrum, and names what is playing."""
