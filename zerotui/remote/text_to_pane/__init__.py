"""A recipient is a pane, on this host or another, to which a feature gives a text."""
