"""Automations: prompts that are sent on a schedule."""
