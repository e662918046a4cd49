"""Memory holds the lessons that every agent shares. Only what a person has approved is recalled."""
