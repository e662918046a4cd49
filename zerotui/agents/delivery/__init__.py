"""This package gets text into panes once and in order, and collects the replies."""
