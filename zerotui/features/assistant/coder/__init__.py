"""The coder is the assistant as a coding agent, whose conversations are stored and can be resumed."""
