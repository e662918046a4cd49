"""These modules are the review screen."""
