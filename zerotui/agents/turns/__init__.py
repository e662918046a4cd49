"""This package decides when each turn of an agent starts and ends, and keeps the record of it."""
