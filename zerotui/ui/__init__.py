"""The UI is the Textual front end, which draws what the server sends and forwards input."""
