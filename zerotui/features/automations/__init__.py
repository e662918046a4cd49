"""An automation prompts a pane or the assistant on a schedule."""
