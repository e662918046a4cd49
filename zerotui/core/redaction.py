"""Taking secrets out of a text before it is stored. Code and prose that only speak of one must stay whole."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial

MARK = "[redacted]"
_SHORTEST = 8
_PASSWORD = r"passw(?:or)?d|passphrase|(?<=_)pwd|(?<=_)pass|비밀번호|비번|패스워드|암호"
_TOKEN = r"secret(?:_key_base)?|token|credentials?|(?:api|access|account|private|secret|signing)[ _-]?key"
_TOKEN += "|토큰|API 키"
_VALUE = r"""(?P<secret>"[^"\n]+"|'[^'\n]+'|[^\s"'`]+)"""
_ASSIGNED = r"""["']?(?:: \w+)?[ \t]{0,40}(?::=|=>|=(?!=))[ \t]{0,40}"""
_LABELLED = r"""["'*]{0,2} ?:(?!:)\*{0,2}[ \t]{0,40}"""
_SAID = r"(?: (?:for|of|to)(?: [\w.-]{1,40}){1,3})?(?: is| was|[은는이가]) `?"
_is_reference = re.compile(
    r"""["']?(?:\$[{(A-Z_]|[<{%(]|\[redacted|\*+\W*$|\.{3}|[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+\W*$"""
    r"|(?i:true|false|none|null|nil|str|string|password)\W*$)"
).match


def _is_literal(value: str) -> bool:
    return not _is_reference(value)


def _is_odd(value: str, shortest: int = 6) -> bool:
    """No word, no number with a unit, and no term such as base64-encoded."""
    value = value.strip("\"'.,;)")
    is_word = re.fullmatch(r"[A-Za-z]{1,15}|[a-z]+\d{0,3}(?:[-_/][a-z]+\d?)+|\d{1,4}\D*|\W*", value)
    return _is_literal(value) and len(value) >= shortest and value[0].isascii() and not is_word


@cache
def _rules() -> list[tuple[re.Pattern[str], Callable[[str], bool]]]:
    certain = (
        r"(?s)(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z))",
        r"(?a)\b(?P<secret>(?:sk|pk|rk)[-_](?=[\w-]{0,200}[\dA-Z])[\w-]{16,}|gh[pousr]_\w{20,}"
        r"|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}"
        r"|ya29\.[\w-]{20,}|(?:hf|npm|gsk|whsec)_[A-Za-z\d]{24,}|(?:pypi|tvly|xai)-[\w-]{30,}"
        r"|SG\.[\w-]{16,80}\.[\w-]{16,})",
        r"(?a)(?<![\w-])(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        r"://[^\s/:@]{0,100}:(?!\d+/)(?P<secret>\S{1,200})@",
        r"(?a)(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]+)",
        rf"(?i)(?:{_PASSWORD}){_ASSIGNED}{_VALUE}",
        rf"""(?i)(?:{_PASSWORD})(?:{_LABELLED}| )(?P<secret>"[^"\n]+"|'[^'\n]+')""",
        rf"(?im)^[ \t-]{{0,40}}[\w.-]{{0,60}}(?:{_PASSWORD}){_LABELLED}(?P<secret>\S+)[ \t]*$",
        r"\b(?:mysql\w{0,5}|mariadb) [^\n]{0,200}?(?<= )-p(?P<secret>\S+)",
        rf"\b(?:docker login|sshpass)\b[^\n]{{0,200}}? -p {_VALUE}",
        r"""\bcurl [^\n]{0,200}?(?<= )(?:-u|--user) ["']?[^\s:]{1,100}:(?P<secret>[^\s"']+)""",
    )
    likely = (
        r"(?ia)\b(?:bearer|authorization: *(?:basic|token)) +(?P<secret>[\w.~+/=-]+)",
        rf"(?i)(?:{_PASSWORD}|{_TOKEN}|(?-i:_KEY))(?:{_ASSIGNED}|{_LABELLED}|{_SAID}){_VALUE}",
        rf"(?i)--(?:{_PASSWORD}|{_TOKEN}) (?!-){_VALUE}",
    )
    return [
        *((re.compile(each), _is_literal) for each in certain),
        *((re.compile(each), _is_odd) for each in likely),
        (re.compile(rf"(?i)_key(?:{_ASSIGNED}|{_LABELLED}){_VALUE}"), partial(_is_odd, shortest=20)),
    ]


def secrets_in(environment: Mapping[str, str]) -> list[str]:
    return [
        value
        for name, value in environment.items()
        if len(value) >= _SHORTEST and re.search(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD)$", name.upper())
    ]


def _blank(is_secret: Callable[[str], bool], found: re.Match[str]) -> str:
    start, end = found.span("secret")
    kept = found.string[found.start() : start], found.string[end : found.end()]
    return MARK.join(kept) if is_secret(found["secret"]) else found[0]


def redact(text: str, known: Iterable[str] = ()) -> str:
    for secret in sorted(known, key=len, reverse=True):
        text = text.replace(secret, MARK)
    for pattern, is_secret in _rules():
        text = pattern.sub(partial(_blank, is_secret), text)
    return text
