"""This package starts coding CLIs in panes, detects their state, and delivers messages to them."""
