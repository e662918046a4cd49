"""Review shows a workspace's diff, and sends comments on its lines to an agent."""
