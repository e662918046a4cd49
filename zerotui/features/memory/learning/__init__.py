"""This package judges runs, and decides how lessons come in, are reviewed, rise, fall and leave."""
