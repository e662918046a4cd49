"""This package follows usage limits: which account each agent is on, and how much of its quota is used."""
