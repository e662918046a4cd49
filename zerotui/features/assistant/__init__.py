"""The assistant is zerotui's own AI: AI mode in the dock, and the coder in a pane."""
