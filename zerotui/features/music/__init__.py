"""This feature names the sound that is playing, and draws its spectrum."""
