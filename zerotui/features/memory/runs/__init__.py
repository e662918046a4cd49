"""This package follows agents' runs, judges them, and draws lessons from them."""
