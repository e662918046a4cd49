"""One memory for every agent. Only what a person has approved is recalled."""
