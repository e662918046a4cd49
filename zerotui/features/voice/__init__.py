"""This feature holds speech in and out: the microphone, recognisers, spoken commands and spoken replies."""
