"""This feature reports what agents have spent, and how full their contexts are."""
