"""These modules are the dock's Music tab."""
