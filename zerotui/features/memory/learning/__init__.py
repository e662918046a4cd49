"""This package decides how lessons come in, are reviewed, rise, fall and leave."""
