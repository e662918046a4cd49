"""Each folder here holds all that zerotui knows of one agent CLI, and gives the CLI its name.

``profile.toml`` says how to start, recognise and read it. It may also have these:

- ``variables_and_logins.toml``, with patterns for its session's variables and its login's files, and the
  variables that choose its account;
- ``transcript_format.py``, whose ``FORMAT`` is the :class:`RecordFormat` of its transcripts and usage;
- ``hooks.py``, whose ``tool_arguments`` and ``tool_outcome`` read what its hooks say in a way of their own;
- ``quota.py``, whose ``windows_in_transcript`` or ``windows_in_hook`` reads its account's quota windows.
"""
