"""Voice lets a person speak to panes and to AI mode, and hear the answers."""
