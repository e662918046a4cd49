"""The one redactor, which takes secrets out of a text. Code and prose that only speak of one stay whole."""

import json
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

MARK = "[redacted]"
_SHORTEST, _MAX_REMEMBERED = 8, 2000
_CACHED_LENGTHS = range(500, 100_000)
_PASSWORD = r"passw(?:or)?d|passphrase|(?<=_)pwd|(?<=_)pass|비밀번호|비번|패스워드|암호"
_TOKEN = r"secret(?:_key_base)?|token|credentials?|(?:api|access|account|private|secret|signing)[ _-]?key"
_TOKEN += "|토큰|API 키"
_PASSWORD_HINTS = ("pass", "_pwd", "비밀번호", "비번", "패스워드", "암호")
_HINTS = (*_PASSWORD_HINTS, "secret", "token", "credential", "key", "토큰", "api 키")
_KEY_HINTS = (
    *("k-", "k_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "akia", "asia"),
    *("aiza", "ya29.", "hf_", "npm_", "whsec_", "pypi-", "tvly-", "xai-", "sg."),
)
_VALUE = r"""(?P<secret>"[^"\n]+"|'[^'\n]+'|[^\s"'`]+)"""
_ASSIGNED = r"""["']?(?:: \w+)?[ \t]{0,40}(?::=|=>|=(?!=))[ \t]{0,40}"""
_LABELLED = r"""["'*]{0,2} ?:(?!:)\*{0,2}[ \t]{0,40}"""
_SAID = r"(?: (?:for|of|to)(?: [\w.-]{1,40}){1,3})?(?: is| was|[은는이가]) `?"
_is_reference = re.compile(
    r"""["']?(?:\$[{(A-Z_]|[<{%(]|\[redacted|\[key\]|\*+\W*$|\.{3}|[A-Za-z_][\w.]*[(\[]"""
    r"|[A-Za-z_]+(?:\.[A-Za-z_]+)+\W*$|(?i:true|false|none|null|nil|str|string|password)\W*$)"
).match
_is_secret_name = re.compile(
    r"(KEY|KEY_BASE|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|_PASS|_PWD|_PAT)S?(_?\d+)?$"
).search
_is_path = re.compile(r"~/|\.{1,2}/|/(home|Users|root|etc|run|var|tmp|opt|usr)/|[A-Z]:\\").match
# Local servers take these as keys.
is_placeholder = re.compile(
    r"(?i)(sk[-_])?(lm-?studio|not?[-_ ]?(key[-_ ])?(needed|required)|placeholder|anything|dummy[-_]?key)"
).fullmatch


def is_distinctive(value: str) -> bool:
    """Whether a secret can be taken out wherever it stands. A password such as `postgres` cannot."""
    return len(value) >= _SHORTEST and not (re.fullmatch("[a-z]{,11}", value) or is_placeholder(value))


def _is_literal(value: str) -> bool:
    return not _is_reference(value)


def _is_odd(value: str, shortest: int = 6) -> bool:
    """No word, no number with a unit, and no term such as base64-encoded."""
    value = value.strip("\"'.,;)")
    is_word = re.fullmatch(r"[A-Za-z]{1,15}|[a-z]+\d{0,3}(?:[-_/][a-z]+\d?)+|\d{1,4}\D*|\W*", value)
    return _is_literal(value) and len(value) >= shortest and value[0].isascii() and not is_word


class _Rule(NamedTuple):
    hints: tuple[str, ...]  # every match has one, in lower case. Looking for them is far quicker
    pattern: str
    is_secret: Callable[[str], bool] = _is_literal


# Secrets that are known by their form.
_KEYS = (
    _Rule(
        ("private key",),
        r"(?s)(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z))",
    ),
    _Rule(
        _KEY_HINTS,
        r"(?a)\b(?P<secret>(?:sk|pk|rk)[-_](?=[\w-]{0,200}[\dA-Z])[\w-]{16,}|gh[pousr]_\w{20,}"
        r"|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}"
        r"|ya29\.[\w-]{20,}|(?:hf|npm|gsk|whsec)_[A-Za-z\d]{24,}|(?:pypi|tvly|xai)-[\w-]{30,}"
        r"|SG\.[\w-]{16,80}\.[\w-]{16,})",
    ),
    _Rule(("eyj",), r"(?a)(?<![\w-])(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    _Rule(
        ("hooks",),
        r"(?a)(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]+)",
    ),
)
_IN_ADDRESS = _Rule(("://",), r"://[^\s/:@]{0,100}:(?!\d+/)(?P<secret>\S{1,200})@")
# The rest are known by what stands before them.
_RULES = (
    *_KEYS,
    _IN_ADDRESS,
    _Rule(_PASSWORD_HINTS, rf"(?i)(?:{_PASSWORD}){_ASSIGNED}{_VALUE}"),
    _Rule(_PASSWORD_HINTS, rf"""(?i)(?:{_PASSWORD})(?:{_LABELLED}| )(?P<secret>"[^"\n]+"|'[^'\n]+')"""),
    _Rule(
        _PASSWORD_HINTS,
        rf"(?im)^[ \t-]{{0,40}}[\w.-]{{0,60}}(?:{_PASSWORD}){_LABELLED}(?P<secret>\S+)[ \t]*$",
    ),
    _Rule(("mysql", "mariadb"), r"\b(?:mysql\w{0,5}|mariadb) [^\n]{0,200}?(?<= )-p(?P<secret>\S+)"),
    _Rule(("docker login", "sshpass"), rf"\b(?:docker login|sshpass)\b[^\n]{{0,200}}? -p {_VALUE}"),
    _Rule(("curl ",), r"""\bcurl [^\n]{0,200}?(?<= )(?:-u|--user) ["']?[^\s:]{1,100}:(?P<secret>[^\s"']+)"""),
    _Rule(
        ("bearer", "authorization"),
        r"(?ia)\b(?:bearer|authorization: *(?:basic|token)) +(?P<secret>[\w.~+/=-]+)",
        _is_odd,
    ),
    _Rule(
        _HINTS,
        rf"(?i)(?:{_PASSWORD}|{_TOKEN}|(?-i:_KEY))(?:{_ASSIGNED}|{_LABELLED}|{_SAID}){_VALUE}",
        _is_odd,
    ),
    _Rule(_HINTS, rf"(?i)--(?:{_PASSWORD}|{_TOKEN}) (?!-){_VALUE}", _is_odd),
    _Rule(("_key",), rf"(?i)_key(?:{_ASSIGNED}|{_LABELLED}){_VALUE}", partial(_is_odd, shortest=20)),
)

# Secrets that this process has met. They are kept in memory only, the latest last.
_remembered: dict[str, None] = {}
_lock = threading.Lock()


def remember(secrets: Iterable[str]) -> None:
    """Have :func:`redact` take these values out from now on, wherever they stand."""
    for secret in secrets:
        if is_distinctive(secret):
            with _lock:
                _remembered.pop(secret, None)
                _remembered[secret] = None
                if len(_remembered) > _MAX_REMEMBERED:
                    del _remembered[next(iter(_remembered))]


def remembered() -> list[str]:
    with _lock:
        return list(_remembered)


def secrets_in(environment: Mapping[str, str]) -> list[str]:
    """The values of the variables that are named as secrets are, and the passwords in addresses."""
    found = []
    for name, value in environment.items():
        if len(value) >= _SHORTEST and _is_secret_name(name.upper()) and not _is_path(value):
            found.append(value)
        elif "://" in value:
            found += (each for each in _found(value, [_IN_ADDRESS]) if len(each) >= _SHORTEST)
    return found


def _applying(text: str, rules: Iterable[_Rule]) -> list[_Rule]:
    lowered = text.lower()
    return [rule for rule in rules if any(hint in lowered for hint in rule.hints)]


def _found(text: str, rules: Iterable[_Rule]) -> Iterator[str]:
    for rule in _applying(text, rules):
        for match in re.finditer(rule.pattern, text):
            if rule.is_secret(match["secret"]):
                yield match["secret"].strip("\"'")


def secrets_found(text: str) -> list[str]:
    """The secrets in a text that are unusual enough to be known again without their labels."""
    return [each.rstrip(".,;") for each in _found(text, _RULES) if _is_odd(each)]


def _blank(is_secret: Callable[[str], bool], found: re.Match[str]) -> str:
    start, end = found.span("secret")
    kept = found.string[found.start() : start], found.string[end : found.end()]
    return MARK.join(kept) if is_secret(found["secret"]) else found[0]


def _by_rules(text: str) -> str:
    for rule in _applying(text, _RULES):
        text = re.sub(rule.pattern, partial(_blank, rule.is_secret), text)
    return text


_by_rules_cached = lru_cache(128)(_by_rules)  # a conversation's messages are stored again with each request


def _by_values(text: str, known: Iterable[str]) -> str:
    for secret in sorted((each for each in known if each in text), key=len, reverse=True):
        text = text.replace(secret, MARK)
    return text


def redact(text: str, known: Iterable[str] = ()) -> str:
    """Take out all that looks like a secret, the ``known`` values, and the remembered ones."""
    text = _by_values(text, [*known, *remembered()])
    return _by_rules_cached(text) if len(text) in _CACHED_LENGTHS else _by_rules(text)


def redact_keys(text: str, known: Iterable[str] = ()) -> str:
    """Take out only what is a secret beyond doubt: keys of a known form, and the ``known`` values.

    The lines keep their numbers: a key of several lines leaves a mark on each.
    """

    def blank(found: re.Match[str]) -> str:
        return _blank(_is_literal, found) + f"\n{MARK}" * found["secret"].count("\n")

    text = _by_values(text, (line for each in known for line in each.split("\n") if len(line) >= _SHORTEST))
    for rule in _applying(text, _KEYS):
        text = re.sub(rule.pattern, blank, text)
    return text


def redact_data(data: Any, clean: Callable[[str], str] = redact) -> Any:
    """Redact each text in a JSON value. A field that is named as a secret loses all of its text."""
    if isinstance(data, str):
        return clean(data)
    if isinstance(data, list | tuple):
        return [redact_data(each, clean) for each in data]
    if isinstance(data, dict):
        return {name: _redact_field(name, value, clean) for name, value in data.items()}
    return data


def _redact_field(name: str, value: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(value, str) and re.search(rf"(?i)(?:{_PASSWORD}|{_TOKEN})$", name) and _is_literal(value):
        return MARK
    if (
        isinstance(value, str) and name == "arguments"
    ):  # a tool call's JSON, whose escapes would hide a secret
        with suppress(ValueError, RecursionError):
            cleaned = redact_data(given := json.loads(value), clean)
            return value if cleaned == given else json.dumps(cleaned, ensure_ascii=False)
    return redact_data(value, clean)
