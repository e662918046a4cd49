"""This feature reads and operates the desktop's windows, and captures text with Scrap."""
