"""Each folder here holds all that zerotui knows of one agent CLI, and gives the CLI its name.

``profile.toml`` says how to start, recognise and read it. It may also have these, each imported at first use:

- ``records.py``, whose ``FORMAT`` is the :class:`RecordFormat` of its transcripts and usage records;
- ``hooks.py``, whose ``tool_arguments`` reads a tool's call from a hook's event that has no ``tool_input``.
"""
