"""This package is memory's database: its tables, a transaction on it, and its search index."""
