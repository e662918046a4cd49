"""The protocol is what the server and its clients share: messages, keys, styles and the socket."""
