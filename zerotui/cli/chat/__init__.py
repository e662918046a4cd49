"""`zerotui assistant chat`: the prompt, in the calling process. The conversation is in the server."""
