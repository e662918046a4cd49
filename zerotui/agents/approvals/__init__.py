"""This package lists what waits for a person, answers agents' dialogs, and checks permissions."""
