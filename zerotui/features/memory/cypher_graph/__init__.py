"""This package shows memory as a graph, in agent-one's terms, and answers Cypher about it."""
