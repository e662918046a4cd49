"""This package lets a feature send or paste a text into a pane, on this host or another."""
