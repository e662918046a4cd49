"""These modules are the dock's Notes tab and its editor."""
