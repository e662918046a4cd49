"""This feature shows how much is used of each account's quota and each agent's context, and warns."""
