"""These functions tell a secret from the code or prose that can stand in its place, as after `key =`."""

import re

_WORDS = r"(?:[a-z]{1,20}|[A-Z]{1,20}|[a-z]{0,12}(?:[A-Z][a-z]{2,12}){1,6})\d{0,4}"
_is_reference = re.compile(
    r"""["']?(?:\$[{(A-Z_]|[<{%(]|\[redacted|\[key\]|\[\W*$|\*+\W*$|\.{3}|(?:\\[nrt])*\W*$"""
    r"|[A-Za-z_]+(?:\.[A-Za-z_]+)+\W*$|(?i:true|false|none|null|nil|undefined|str|string|password|x+)\W*$)"
    r"""|[&*!]{0,2}[A-Za-z_][\w.:]*(?:[(\[]|<[A-Za-z_]+[>,]|->[a-z])|\$[a-z_]+(?:[,;)]|->)|:\w+:$"""
).match
_is_name = re.compile(rf"_*{_WORDS}(?:(?:_+|\._*)(?:{_WORDS}|\d{{1,4}}))*_*").fullmatch
_is_type = re.compile(
    r"(?:\w+\.)*_?(?:[A-Z]\w*)?(?:(?:Public|Private)Key|Credentials?|Types?)"
    r"|(?:[A-Z][a-z]+)*(?:Str|String|Bytes|Text|Field|Callback|Optional|Any)|bytes|bool(?:ean)?|int"
).fullmatch
_is_keyword = re.compile(r"await|new|lambda|not|self|this|function|async|yield|typeof").fullmatch
_speaks_of_secret = re.compile(r"(?i)pass|pw|secret|token|key|cred|auth|hash").search
is_words = re.compile(rf"(?:{_WORDS}|\d{{1,8}})(?:[-_]+(?:{_WORDS}|\d{{1,8}}))*[-_]*").fullmatch
# What examples and tests use for a password.
is_example = re.compile(
    r"(?i)\W*(?:(?:my|your|some)?[-_ ]?(?:pass(?:wd|word)?|pwd?|token)|foo|bar|baz)\W*"
).fullmatch


def is_literal(value: str) -> bool:
    return not _is_reference(value)


def is_odd(value: str, shortest: int = 6) -> bool:
    """Tell whether a value is no word, sentence, number with a unit, or term such as base64-encoded."""
    is_a_literal = is_literal(value)
    value = value.strip("\"'.,;)")
    is_word = re.fullmatch(
        r"[A-Za-z]{1,15}|[a-z]+\d{0,3}(?:[-_/][a-z]+\d?)+|\d{1,4}\D*|\W*|[A-Z]+(?:_[A-Z]+)+"
        r"|X(?:-[A-Za-z]+)+"
        r"| ?[A-Za-z]+(?:,? [A-Za-z]+){2,}[:?!]? ?",
        value,
    )
    return is_a_literal and len(value) >= shortest and value[0].isascii() and not is_word


def is_code(found: re.Match[str]) -> bool:
    """Tell whether what is assigned is a variable, a type or an expression, by the line around it."""
    text = found.string
    start, end = found.span("secret")
    value = found["secret"]
    before = text[max(start - 200, 0) : start].rpartition("\n")[2]
    if value[0] in "\"'":  # as in input("Password: "), where the quote ends a text
        return before.count(value[0]) % 2 == 1 and bool(re.match(r"""[\s,;)\]}+%.]""", value[1:]))
    if re.fullmatch("[bfru]{1,2}", value) and text[end : end + 1] in ("'", '"'):
        return True
    name, rest = re.split(r"(?![\w.])", value, maxsplit=1)
    if _is_type(name := name.rstrip(".")) and not rest.strip(",;:)]}|?"):
        return True
    if not _is_name(name) or not re.fullmatch(r"(?:[,;:)\]}|].*|\\n.*)?", rest):
        return False
    if _is_keyword(name) or "." in name.rstrip("0123456789"):
        return True
    if re.search(r"[A-Z]{3}(?:=|: *)$", before):  # a variable of the environment
        return name.isupper() and "_" in name
    is_compound = bool(re.search(r"_|[a-z][A-Z]", name))
    if name[-1].isdigit() and not (is_compound and name.islower()):
        return False
    ends_like_code = re.fullmatch(r"[,)\]}:]+|,\w+=.*", rest)
    if ends_like_code or re.search(r"\b(?:self|this|cls)\.|\([^)]*$|^\s*\w+, \w+ = $", before):
        return True
    if before.rstrip().endswith(":") and rest != ";":  # YAML, or a label
        return False
    if re.match(r" (?:if|or|and|[+|?%=]+) ", text[end : end + 6]):
        return True
    is_used_again = is_compound and text.count(name, max(start - 5000, 0), end + 5000) > 1
    return is_used_again or (before.endswith(" ") and bool(_speaks_of_secret(name) or rest == ";"))
