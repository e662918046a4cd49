"""This package follows agents' runs, from the prompt that begins one to the report of its end."""
