"""Desktop windows: reading them, driving them, and Scrap."""
