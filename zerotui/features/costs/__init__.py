"""This feature adds up what the agent CLIs and the assistant have used, and what that costs."""
