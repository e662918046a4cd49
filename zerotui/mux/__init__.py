"""The multiplexer holds workspaces, tabs, splits and panes, and the viewers that show them."""
