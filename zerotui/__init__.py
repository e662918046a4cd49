"""zerotui is a terminal multiplexer for people who drive several AI coding CLIs at once.

The public interfaces are the command line and the socket protocol. Apart from
``__version__``, every Python name in this package is internal.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
