"""The prompt of `assistant chat` runs in the calling process. The conversation is in the server."""
