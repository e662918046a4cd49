"""This feature lists, pulls and chooses the models that run on this machine."""
