"""Wires the features together and serves the socket."""
