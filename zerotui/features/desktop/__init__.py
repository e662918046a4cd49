"""This package reads and drives desktop windows, and holds Scrap, which captures text."""
