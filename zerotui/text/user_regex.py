"""This module compiles users' regular expressions. Whoever searches with one gives it a time limit."""

import re

import regex

MAX_LENGTH = 10_000
MAX_UNROLLED = 100_000

_tokens = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d+)(?:,\d*)?\}|.", re.DOTALL).finditer


def compile_pattern(pattern: str) -> regex.Pattern[str]:
    """Compile a pattern, or raise ValueError with the rest of a sentence whose subject is the pattern."""
    if len(pattern) > MAX_LENGTH:
        raise ValueError(f"has more than {MAX_LENGTH:,} characters. Shorten it")
    if _unrolled_size(pattern) > MAX_UNROLLED:
        raise ValueError(f"repeats more than {MAX_UNROLLED:,} times. Use smaller counts, or *")
    try:
        return regex.compile(pattern, regex.MULTILINE, cache_pattern=False)
    except Exception as error:  # the parser lets KeyError, OverflowError and others escape
        raise ValueError(f"is not a regular expression: {error}. Escape its symbols with \\") from None


def _unrolled_size(pattern: str) -> int:
    """Estimate a compiled pattern's size.

    Compiling writes out the least count of each repeat, holds the GIL, and has no time limit.
    """
    groups, last = [0], 0
    for token in _tokens(pattern):
        if token[0] == "(":
            groups.append(0)
        elif token[1] or token[0] == "+":
            extra = last * (int(token[1][:9]) if token[1] else 1)
            groups[-1] += extra
            last += extra
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
