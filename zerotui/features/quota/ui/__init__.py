"""This package holds the screen of meters, and their warnings."""
