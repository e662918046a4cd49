"""The dock is the panel under the panes, with the chat, the logs and features' tabs."""
