"""Review shows a checkout's changes, and sends comments on them to an agent."""
