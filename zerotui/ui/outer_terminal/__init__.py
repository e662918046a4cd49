"""These modules read from and write to the terminal that the UI runs in."""
