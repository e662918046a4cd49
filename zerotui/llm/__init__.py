"""This package reaches language models: the back ends, the choice among them, downloads and spending."""
