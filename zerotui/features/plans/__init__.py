"""Plans change a person's files exactly as approved, once, and can be taken back.

``service`` and ``verbs`` run in the server, and ``ui`` in the UI. What touches the files or ``plans.db``
is plain blocking code that runs in ``worker``, which the server reaches through ``operations``.
"""
