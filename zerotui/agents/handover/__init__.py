"""This package moves an agent's work to another agent."""
