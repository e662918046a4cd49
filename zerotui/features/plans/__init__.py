"""Plans change a person's files exactly as approved, once, and can be taken back.

``service`` and ``verbs`` are the server's. The rest is plain blocking code that runs in ``worker``.
"""
