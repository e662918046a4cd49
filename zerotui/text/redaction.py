"""The one redactor takes secrets out of a text. Code and prose that only speak of one stay whole."""

import json
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

from zerotui.text.secret_heuristics import is_code, is_example, is_literal, is_odd, is_words

MARK = "[redacted]"
_SHORTEST, _MAX_REMEMBERED = 8, 2000
_CACHED_LENGTHS = range(500, 100_000)
_PASSWORD = r"passw(?:or)?d|passphrase|(?<=_)pwd|(?<=_)pass|비밀번호|비번|패스워드|암호"
_SECRET = _PASSWORD + r"|secret(?:_key_base)?|token|credentials?"
_SECRET += r"|(?:api|access|account|private|secret|signing)[ _-]?key|토큰|API 키"
_PASSWORD_HINTS = ("pass", "_pwd", "비밀번호", "비번", "패스워드", "암호")
_HINTS = (*_PASSWORD_HINTS, "secret", "token", "credential", "key", "토큰", "api 키")
_KEY_HINTS = (
    *("gsk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "akia", "asia"),
    *("aiza", "ya29.", "hf_", "npm_", "whsec_", "pypi-", "tvly-", "xai-", "sg."),
)
_VALUE = r"""(?P<secret>"[^"\n]+"|'[^'\n]+'|[^\s"'`]+)"""
_ASSIGNED = r"""["']?(?:: \w+)?[ \t]{0,40}(?::=|=>|=(?!=))[ \t]{0,40}"""
_LABELLED = r"""["'*]{0,2} ?:(?!:)\*{0,2}[ \t]{0,40}"""
_GIVEN = f"{_ASSIGNED}|{_LABELLED}"
_SAID = r"(?: (?:for|of|to)(?: [\w.-]{1,40}){1,3})?(?: is| was|[은는이가]) `?"
# A private key is lines of base64. Between them may stand what a string, a comment or a log puts there.
_BEGIN, _END = (rf"-----{word} [A-Z\d ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----" for word in ("BEGIN", "END"))
_GAP = r"""(?:\\+[nr]|\bb(?=["'])|[\s"'`,\\#>*]|[+.](?=\s)|//(?=\s)|-(?!-)){0,200}+"""
_PEM_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment|Charset): [^\n\\]{1,100}?(?=[\n\\]| \S{40}| DEK)"
_MIXED = r"(?=[a-z\d+/]{0,63}[A-Z])(?=[A-Z\d+/]{0,63}[a-z])"
_KEY_LINE = (
    rf"(?:{_MIXED}(?=[A-Za-z/]{{0,63}}[\d+]|[A-Za-z/]{{40}})[A-Za-z\d+/]{{16,}}+"
    r"|(?:MII|b3Blbn)[A-Za-z\d+/]*+)=*"
)
_PREFIX = r"""["',]{0,2}\r?\n[^\n]{0,100}?[\s:|-]"""
_AFTER_PREFIX = rf"{_PREFIX}(?=[A-Za-z\d+/]{{60}}){_KEY_LINE}"
_SHORT_LINE = (
    rf"(?:[A-Za-z\d+/]++=*(?={_GAP}(?:{_END}|{_KEY_LINE}))|[A-Za-z\d+/]++=+(?![^\s\\])|=[A-Za-z\d+/]{{4}}\b"
    r"|(?![A-Z]?[a-z]+\Z)[A-Za-z\d+/]++\Z)"
)
_PRIVATE_KEY = (
    rf"{_BEGIN}(?:\r?\n[ \t]*[\w+/=]++)++\s*{_END}"
    rf"|(?:{_BEGIN}(?:{_GAP}{_PEM_HEADER})*(?:{_GAP}{_KEY_LINE}|{_AFTER_PREFIX})|(?<![\w+/\\]){_KEY_LINE})"
    rf"(?:{_GAP}{_KEY_LINE}|{_AFTER_PREFIX}|{_GAP}{_SHORT_LINE})*+"
    rf"(?:{_GAP}{_END}|(?:{_PREFIX}[A-Za-z\d+/]++=*)?{_PREFIX}(?<=[:|]){_END})?"
)
_is_secret_name = re.compile(
    r"(KEY|KEY_BASE|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|_PASS|_PWD|_PAT)S?(_?\d+)?$"
).search
_is_path = re.compile(r"~/|\.{1,2}/|/(home|Users|root|etc|run|var|tmp|opt|usr)/|[A-Z]:\\").match
# Local servers take these as keys.
is_placeholder = re.compile(
    r"(?i)(sk[-_])?(lm-?studio|not?[-_ ]?(key[-_ ])?(needed|required)|placeholder|anything|dummy[-_]?key)"
).fullmatch


def is_distinctive(value: str) -> bool:
    """Tell whether a secret can be taken out wherever it stands. A password such as `postgres` cannot."""
    return len(value) >= _SHORTEST and not (re.fullmatch("[a-z]{,11}", value) or is_placeholder(value))


class _Rule(NamedTuple):
    hints: tuple[str, ...]  # every match has one, in lower case. Looking for them is far quicker
    pattern: str
    is_secret: Callable[[str], bool] = is_literal
    may_be_code: bool = False  # what it finds can also be a variable or a type


# Secrets that are known by their form.
_KEYS = (
    _Rule(("private key",), f"(?P<secret>{_PRIVATE_KEY})", lambda value: "PRIVATE KEY" in value),
    _Rule(
        ("k-", "k_"),
        r"(?a)\b(?P<secret>(?:sk|pk|rk)[-_](?=[\w-]{0,200}[\dA-Z])[\w-]{16,})",
        lambda value: not is_words(value),
    ),
    _Rule(
        _KEY_HINTS,
        r"(?a)\b(?P<secret>gh[pousr]_\w{20,}"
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
_IN_ADDRESS = _Rule(("://",), r"""://[^\s/:@"'\[]{0,100}:(?!\d+[/"'])(?P<secret>[^\s"]{1,200})@""")
# The rest are known by what stands before them.
_RULES = (
    *_KEYS,
    _IN_ADDRESS,
    *(
        _Rule(_PASSWORD_HINTS, pattern, may_be_code=True)
        for pattern in (
            rf"(?i)(?:{_PASSWORD}){_ASSIGNED}{_VALUE}",
            rf"""(?i)(?:{_PASSWORD})(?:{_LABELLED}| )(?P<secret>"[^"\n]+"|'[^'\n]+')""",
            rf"(?im)^[ \t-]{{0,40}}[\w.-]{{0,60}}(?:{_PASSWORD}){_LABELLED}(?P<secret>\S+)(?: +#.*|[ \t]*)$",
        )
    ),
    _Rule(("mysql", "mariadb"), r"\b(?:mysql\w{0,5}|mariadb) [^\n]{0,200}?(?<= )-p(?P<secret>\S+)"),
    _Rule(("docker login", "sshpass"), rf"\b(?:docker login|sshpass)\b[^\n]{{0,200}}? -p {_VALUE}"),
    _Rule(("curl ",), r"""\bcurl [^\n]{0,200}?(?<= )(?:-u|--user) ["']?[^\s:]{1,100}:(?P<secret>[^\s"']+)"""),
    _Rule(
        ("bearer", "authorization"),
        r"(?ia)\b(?:bearer|authorization: *(?:basic|token)) +(?P<secret>[\w.~+/=-]+)",
        is_odd,
    ),
    _Rule(_HINTS, rf"(?i)(?:{_SECRET}|(?-i:_KEY))(?:{_GIVEN}|{_SAID}){_VALUE}", is_odd, may_be_code=True),
    _Rule(_HINTS, rf"(?i)--(?:{_SECRET}) (?!-){_VALUE}", is_odd),
    _Rule(("_key",), rf"(?i)_key(?:{_GIVEN}){_VALUE}", partial(is_odd, shortest=20), may_be_code=True),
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
    """List the values of the variables that are named as secrets are, and the passwords in addresses."""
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


def _is_secret(rule: _Rule, found: re.Match[str], *, is_settings: bool = False) -> bool:
    if not rule.is_secret(found["secret"]):
        return False
    return is_settings or not (is_example(found["secret"]) or (rule.may_be_code and is_code(found)))


def _found(text: str, rules: Iterable[_Rule]) -> Iterator[str]:
    for rule in _applying(text, rules):
        for match in re.finditer(rule.pattern, text):
            if _is_secret(rule, match):
                yield match["secret"].strip("\"'")


def secrets_found(text: str) -> list[str]:
    """List the secrets in a text that are unusual enough to be known again without their labels."""
    return [each.rstrip(".,;") for each in _found(text, _RULES) if is_odd(each)]


def _blank(rule: _Rule, found: re.Match[str], *, is_settings: bool = False) -> str:
    if not _is_secret(rule, found, is_settings=is_settings):
        return found[0]
    start = found.start("secret")
    end = start + len(found["secret"].rstrip(",;)"))
    return found.string[found.start() : start] + MARK + found.string[end : found.end()]


def _by_rules(text: str, *, is_settings: bool = False) -> str:
    for rule in _applying(text, _RULES):
        text = re.sub(rule.pattern, partial(_blank, rule, is_settings=is_settings), text)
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

    def blank(rule: _Rule, found: re.Match[str]) -> str:
        left = _blank(rule, found)
        return left + f"\n{MARK}" * (found[0].count("\n") - left.count("\n"))

    text = _by_values(text, (line for each in known for line in each.split("\n") if len(line) >= _SHORTEST))
    for rule in _applying(text, _KEYS):
        text = re.sub(rule.pattern, partial(blank, rule), text)
    return text


def redact_file(text: str, known: Iterable[str], *, is_settings: bool) -> str:
    """Redact a file, whose lines keep their numbers. In a file of settings, no value is taken for code."""
    return _by_rules(redact_keys(text, known), is_settings=is_settings)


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
    if isinstance(value, str) and re.search(rf"(?i)(?:{_SECRET})$", name) and is_literal(value):
        return MARK
    # A tool call's arguments are JSON, whose escapes would hide a secret.
    if isinstance(value, str) and name == "arguments":
        with suppress(ValueError, RecursionError):
            cleaned = redact_data(given := json.loads(value), clean)
            return value if cleaned == given else json.dumps(cleaned, ensure_ascii=False)
    return redact_data(value, clean)
