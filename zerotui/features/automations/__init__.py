"""Automations are prompts that are sent on a schedule."""
