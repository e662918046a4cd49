"""Memory keeps lessons that agents and people have learned, and recalls them."""
