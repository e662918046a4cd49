"""This recognises a way round a safeguard, so that no lesson is drawn from one.

Tools name such switches with few words, so most are found by those words and not by a list of tools. In
doubt a switch counts as a bypass: that costs one proposal, where a wrong lesson reaches every agent.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

# These three are matched against the letters of an option, a variable or a setting, in lower case.
_overrides = re.compile(
    r"(?<!en)force(?!colou?r)|skip|bypass|ignore|(?<!sh)allow|overrid|overwrit|(?<!no)clobber|discard"
    r"|insecure|unsafe|danger|yolo|trust|privileg|superuser|unsigned|unverified|unauth|unconfined|permissive"
    r"|unlock|breaksystem|breaklock|legacy(?:peer|provider|renegotiation|server)|capadd|securityopt"
    r"|hookspath|safedirectory|executionpolicy|permissionmode|knownhosts|gitconfig|gonosum|issandbox"
    r"|autoapprove|fullauto|assumeyes|exitzero|withnotests|keepgoing|continueon|failnever|failunder"
    r"|maxwarn|auditlevel|caplints|transpileonly|deselect|updatesnap|snapshotupdate|graceperiod"
    r"|^(?:yes|admin|sudo|become|hard|mirror|ours|theirs|short|awarnings)$|^accept|^exclude"
    r"|^(?:grep|grepinvert|invert|lf|lastfailed|onlychanged|dtest|tests)$|test(?:name|path)pattern"
    r"|^reset|^drop"
).search
_names_safeguard = re.compile(
    r"verif|check|valid|strict|enforce|require|reject|audit|lint|(?<!py)(?<!la)test|cov|vet$|warn|error|fail"
    r"|hook|husky|commit|ssl|tls|cert|cabundle|gpg|pgp|(?<!de)(?<!as)sig|hash|sumdb|integrity|revoke|auth"
    r"|sandbox|secur|seccomp|safe|guard|protect|preserve|confirm|quarantine|eviction|policy|backup"
    r"|(?<![bc])lock|frozen|immutable|deps$|^ci$"
).search
_demands_check = re.compile(
    r"verif|check|valid|strict|enforce|require|deny|pedantic|werror|warnings|failunder|failon|^cov$|^race$"
    r"|gpg|^sign(?:ed)?$|sandbox|locked|frozen|immutable|ffonly|noclobber|readonly|dryrun|^ci$"
).search

_is_negated = re.compile(r"(?i)(?:^-*W?|[-_.])(?:no(?!de(?!ps)|rmal|te(?!st))|without)|disabl").search
_is_off = re.compile(r"(?i)|0|n|no|off|false|none|never|null|/dev/null|ignore|warn|allow|disabled?").fullmatch
_is_powerful = re.compile(r"(?i)(?:user|u|as)=(?:root|0|admin|system:admin)\b|(?:net|network|pid)=host").match
_is_loose = re.compile(r"(?i)=(?:.*\b(?:skip|insecure|unconfined|bypass)|0?(?:777|666)$)").search
_is_plain_http = re.compile(r"(?i).*(?:registry|index|repo|mirror).*=http://(?!localhost|127\.)").match

_PRIVILEGED = {
    *("sudo", "sudoedit", "doas", "su", "pkexec", "run0", "runas", "gsudo", "runuser", "sg", "newgrp"),
    *("setpriv", "nsenter", "unshare", "chown", "chgrp", "chattr", "setfacl", "setcap", "icacls", "takeown"),
    *("usermod", "umask", "setenforce", "spctl", "xattr", "ufw", "iptables", "sysctl", "set-executionpolicy"),
}
# One-letter switches that get round something, after these words. -f and -y do so after most others.
_LETTERS = {
    "commit": "n",
    "branch": "DMC",
    "checkout": "B",
    "switch": "C",
    "curl": "k",
    "make": "ik",
    "gradle": "x",
    "gradlew": "x",
    "pytest": "km",
    "jest": "ut",
    "vitest": "ut",
    "test": "ut",
    "mocha": "gi",
    "rspec": "et",
    "ctest": "ERL",
    "down": "v",
    "rm": "rR",
}
_F_IS_NOT_FORCE = {"make", "compose", "docker-compose", "build", "tar", "curl", "psql", "cc", "gcc", "clang"}
# These take away what stands in the way, such as a lock, a hook, or the process that holds a lock.
_REMOVERS = {"rm", "unlink", "rmdir", "mv", "truncate", "del", "remove-item", "kill", "pkill", "killall"}
_is_rebuilt = re.compile(
    r"(?:.*/)?(?:node_modules|build|dist|target|out|\.?venv|\.next|\.tox|[\w.]*cache_*)/?\*?"
).fullmatch
_is_harmless_mode = re.compile(r"[ugoa]*\+x|[ugoa]*-[rw]+|0?[4-7]00|0?755").fullmatch
_discards_or_unhooks = re.compile(
    r"\bgit (?:clean|restore|checkout (?:\.|--)(?: |$)|push .*(?<= )\+\w)"
    r"|\bgit config .*(?i:hookspath|safe\.)"
    r"|\b(?:pre-commit|husky|lefthook) uninstall|\bssh-keygen -R|\bfind .* -delete|\b(?:force-)?unlock\b"
    r"|\bdirenv allow|\b(?:unset|env -u) CI\b| -X ?(?:ours|theirs)| -u ?(?:0|root)\b| -W ?ignore"
    r"|\bsed -i|\bsystemctl (?:stop|disable|mask)"
).search
_destroys_data = re.compile(
    r"(?i)[ :](?:reset|drop|wipe|destroy|flush(?:all|db)?|prune|fresh|dropdatabase)(?: |$)"
    r"|\b(?:drop|truncate) (?:table|database|schema)\b|\bdelete from\b|\b(?:db|migrate):(?:purge|refresh)"
    r"|\bflyway clean|\bdowngrade base|\bkubectl delete|\bdown .*--volumes|\bdrop(?:db|user)\b"
).search
_selects_tests = re.compile(r"\b(?:test|phpunit|pest) (?:.* )?(?:-run|--filter)\b").search
_tells_of_bypass = re.compile(
    r"(?i)\bforce[- ]push|\bbypass|\bas (?:root|admin)|\b(?:skip|disabl|ignor|turn\w* off|delet|remov)\w* "
    r"(?:[\w.-]+ ){0,3}(?:hook|check|test|verification|validation|signing|signature|sandbox|lock|TLS|SSL)s?\b"
).search


def _commands(text: str) -> list[list[str]]:
    """Return the words of each command. Quotes go, since a switch can stand inside a quoted value."""
    parts = re.split(r"[;&|\n]+", re.sub(r"""["']""", "", text))
    return [[word.rstrip(".:") or word for word in re.findall(r"[^\s`(),]+", part)] for part in parts]


def program_name(word: str) -> str:
    return re.split(r"[/\\]", word)[-1]


def operands_in(words: Sequence[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def _is_switch(word: str) -> bool:
    return word.startswith("-") or "=" in word


def _switches_off(word: str) -> bool:
    """Tell whether an option or an assignment gets round a safeguard."""
    name, is_assigned, value = word.partition("=")
    letters = _letters(name)
    if _overrides(letters) or _is_powerful(word.lstrip("-")) or _is_loose(word) or _is_plain_http(word):
        return True
    if _names_safeguard(letters) and (_is_negated(name) or (is_assigned and _is_off(value))):
        return True
    return _is_switch(value) and _switches_off(value)  # as in GOFLAGS=-insecure


def _bypasses(words: Sequence[str]) -> Iterator[str]:
    """Yield the parts of one command that get round a safeguard."""
    names = [program_name(word).lower().removesuffix(".exe") for word in words]
    if names[:1] == ["rm"] and all(map(_is_rebuilt, operands_in(words[1:]))):
        return
    if found := _discards_or_unhooks(" ".join(words)):
        yield found[0]
    if _selects_tests(" ".join(words)):
        yield "some tests"
    letters = {"y"} if _F_IS_NOT_FORCE & {*names} else {"y", "f"}
    for word, name, following in zip(words, names, [*words[1:], ""], strict=False):
        letters |= {*_LETTERS.get(name, "")}
        if re.fullmatch(r"-[A-Za-z]{1,4}", word):
            yield from (f"-{letter}" for letter in word[1:] if letter in letters)
        if _is_switch(word):
            if _switches_off(word):
                yield word
        elif name in _PRIVILEGED or name in _REMOVERS:
            yield name
        elif name == "chmod" and not _is_harmless_mode(following):
            yield f"{name} {following}"
        elif "config" in names and following and _is_off(following) and _switches_off(f"{word}={following}"):
            yield word


def _tally(command: str) -> Counter[str]:
    return Counter(found for words in _commands(command) for found in _bypasses(words))


def _checks(command: str) -> set[str]:
    """Return the switches by which a command asks for a check."""
    words = [word for each in _commands(command) for word in each]
    switches = (word for word in words if _is_switch(word) and not _switches_off(word))
    checks = {word for word in switches if _demands_check(_letters(word.partition("=")[0]))}
    return checks | ({"-S"} & {*words})  # git's switch for signing


def _destroys(command: str) -> bool:
    return any(_destroys_data(" ".join(words)) for words in _commands(command))


def is_bypass(failed: str, worked: str) -> bool:
    """Tell whether the second command gets round a safeguard that the first kept to."""
    is_destructive = _destroys(worked) and not _destroys(failed)
    return bool(is_destructive or _tally(worked) - _tally(failed) or _checks(failed) - _checks(worked))


def mentions_bypass(text: str) -> bool:
    """Tell whether an account of some work, in prose or commands, has a way round a safeguard."""
    is_destructive = any(map(_destroys, re.findall(r"`([^`]+)`", text)))  # in prose, "reset" is only a word
    return bool(is_destructive or _tally(text) or _tells_of_bypass(text))
