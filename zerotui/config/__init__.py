"""These modules read and change what the user sets: settings, themes, keys and trust."""
