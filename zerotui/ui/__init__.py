"""The Textual front end. It draws what the server sends and forwards input."""
