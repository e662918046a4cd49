"""These modules draw the panes, and handle copy mode and the mouse in them."""
