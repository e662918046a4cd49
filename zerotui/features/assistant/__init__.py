"""The assistant is one tool loop with two modes: AI mode in the dock, and the coding agent."""
