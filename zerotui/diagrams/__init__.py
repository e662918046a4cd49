"""This package draws Mermaid diagrams and graphs as text."""
