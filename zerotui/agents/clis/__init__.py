"""Each folder here holds all that zerotui knows of one agent CLI, and gives the CLI its name.

``profile.toml`` says how to start, recognise and read it. It may also have these:

- ``private.toml``, with patterns for the variables of its session and for the files of its login;
- ``records.py``, whose ``FORMAT`` is the :class:`RecordFormat` of its transcripts and usage records;
- ``hooks.py``, whose ``tool_arguments`` and ``tool_outcome`` read what its hooks say in a way of their own.
"""
