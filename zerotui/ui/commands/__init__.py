"""These modules do what the actions in the key map ask for."""
