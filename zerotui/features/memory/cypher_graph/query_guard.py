"""This lets through only Cypher that reads the graph.

Even a read-only ladybug would load and export files.
"""

import re

from zerotui.errors import RefusedError, UsageError

MAX_QUERY = 10_000
_STARTS = ("match", "optional", "return", "with", "unwind")
_PIECES = re.compile(
    r"""(?P<quoted>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`)|(?P<comment>//[^\r\n]*|/\*.*?\*/)"""
    r"""|(?P<plain>[^'"`/]+|/(?!\*))|(?P<open>.)""",
    re.DOTALL,
)
_forbidden = re.compile(
    r"(?<![a-z_])(load|call|copy|export|import|attach|detach|install|create|merge|set|delete|remove|drop|alter)(?!\w)",
    re.IGNORECASE | re.ASCII,
).search


def checked(query: str) -> str:
    """Return the query without its comments, or refuse it.

    Ladybug then cannot see a comment end elsewhere than this does.
    """
    if len(query) > MAX_QUERY:
        raise UsageError(f"A query can have {MAX_QUERY:,} characters.")
    kept, bare = [], []
    for piece in _PIECES.finditer(query):
        if piece.lastgroup == "open":
            raise UsageError("A quote or comment of the query is never closed.")
        # agent-one calls a memory Knowledge.
        text = re.sub(r"(?i):\s*Knowledge\b", ":Memory", piece[0]) if piece.lastgroup == "plain" else piece[0]
        kept.append(" " if piece.lastgroup == "comment" else text)
        bare.append({"plain": text, "quoted": " ? "}.get(piece.lastgroup or "", " "))
    words = "".join(bare).strip().removesuffix(";")
    if found := _forbidden(words):
        raise RefusedError(
            f"A query can only read the graph, so it cannot use {found[1].upper()}. "
            "As a name, put it in backticks."
        )
    if ";" in words or not words.lower().startswith(_STARTS):
        raise RefusedError("Give one query that starts with MATCH, OPTIONAL MATCH, WITH, UNWIND or RETURN.")
    return "".join(kept).strip().removesuffix(";")
