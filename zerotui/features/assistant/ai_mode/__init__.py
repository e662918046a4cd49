"""AI mode is the assistant in the dock, which coordinates the panes."""
