"""The chrome is what surrounds the panes: the tab bar, the sidebar and the hints."""
