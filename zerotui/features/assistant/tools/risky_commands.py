"""This module checks a command against the fixed list of risky ones.

It reads a command's words, so it stops accidents and not a disguise.
"""

import glob
import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import dropwhile, islice, pairwise, product
from pathlib import Path
from typing import NamedTuple

from zerotui.features.assistant.tools.secret_files import is_secret_path
from zerotui.platform.paths import is_within

_RULES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["rules"]
_OUTSIDE = "It deletes or changes something outside the workspace, or the workspace as a whole."
_OWN = "It changes git's own folder, or the assistant's tools or settings."
_PIPED = "It runs code that it downloads or decodes."
_UNREADABLE = "Its quotes do not pair up, so it cannot be checked."
SECRET = "It reads a file of secrets, which could then go to the model."
SETTINGS_FILES = (".env", "config.yaml")
steers_the_assistant = re.compile(
    r"LLM_|base_url|api_key|auto_approve|plugin_dirs|system_prompt", re.I
).search
_MAX_DEPTH, _MAX_MATCHES = 5, 1000
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish"}
_KEYWORDS = {"if", "then", "else", "elif", "do", "while", "until", "!", "{", "}"}
_WRAPPERS = {
    *("env", "command", "builtin", "exec", "time", "nice", "nohup", "setsid", "timeout", "stdbuf", "xargs"),
    *("busybox", "watch"),
}
_CHANGE_ALL = {"rm", "rmdir", "unlink", "mv", "chmod", "chown", "chgrp", "truncate", "tee", "touch", "mkdir"}
_READ_NO_FILE = {
    *("ls", "stat", "test", "[", "[[", "echo", "printf", "find", "du", "wc", "realpath", "readlink"),
    *("basename", "dirname", "rm", "unlink", "touch", "truncate", "chmod", "chown", "chgrp"),
}
_GIT_READS_NO_FILE = {"add", "rm", "check-ignore", "check-attr", "ls-files", "status", "reset", "restore"}
_makes_git_print = re.compile(r"-[A-Za-z]*[pei][A-Za-z]*|--(pat|edit|inter).*").fullmatch
_DESTROY_ALL = {"rm", "unlink", "shred", "truncate", "tee", "sponge"}
_CHANGE_LAST = {"cp", "ln", "install", "rsync"}
_OUTPUT_FLAGS = {
    "curl": r"-\w*o|--output(-dir)?",
    "wget": r"-\w*[OP]|--output-document|--directory-prefix",
    "tar": r"-C|--directory|-?\w*c\w*f",
    "unzip": "-d",
}
_HARMLESS_TARGETS = ("/dev/null", "/dev/stdout", "/dev/stderr")
_is_interpreter = re.compile(r"python[\d.]*|perl|ruby|node|php").fullmatch
_is_assignment = re.compile(r"\w+=").match
_runs_download = re.compile(
    r"\b((ba|z|da|k)?sh|eval|source|python[\d.]*|ruby|perl|node)\b[^;&|\n]*([<$]\(|`)\s*(curl|wget)\b"
).search
_substitutions = re.compile(r"\$\(([^()]*)\)|`([^`]*)`").findall
_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?\s*['"]?(\w+)['"]?([^\n]*)\n(.*?)^\s*\1$""", re.DOTALL | re.MULTILINE
)
_COMMENT = re.compile(r"""(\\.|'[^']*'|"(?:\\.|[^"\\])*")|(?<!\S)#[^\n]*""", re.DOTALL)


@dataclass
class _SimpleCommand:
    is_piped_into: bool = False
    words: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)  # where its output is sent
    read: list[str] = field(default_factory=list)  # where its input comes from
    replaced: list[str] = field(default_factory=list)  # those of `written` that it does not append to


class FileEffects(NamedTuple):
    """Effects say what a command does to files, by their full paths."""

    written: list[str]  # its output is sent there
    replaced: list[str]  # with text of its own, as by `echo >` and `cat > FILE <<END`
    destroyed: list[str]  # files and folders that it removes or overwrites in any way
    swept: list[tuple[str, str]]  # folders in which `find` deletes, each with a pattern for the names

    def destroys(self, path: str) -> bool:
        return any(is_within(path, each) for each in self.destroyed) or any(
            is_within(path, folder)
            and any(fnmatchcase(part, name) for part in Path(path).relative_to(folder).parts)
            for folder, name in self.swept
        )


def reason(command: str, root: str) -> str:
    """Return why a command is on the list, or nothing. It looks at the disk, to follow links."""
    return next(_CommandAnalysis(root).reasons(command, 0), "")


def effects_of(command: str, root: str) -> FileEffects:
    analysis = _CommandAnalysis(root)
    list(analysis.reasons(command, 0))
    return analysis.effects


def _simple_commands(line: str) -> Iterator[_SimpleCommand]:
    lexer = shlex.shlex(line.replace("\\\n", ""), posix=True, punctuation_chars=";&|()<>\n")
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    lexer.commenters = ""
    current = _SimpleCommand()
    redirect = ""
    for token in lexer:
        if re.fullmatch(r"&?[<>]+[&|]?", token):
            redirect = token
        elif re.fullmatch(r"[;&|()<>\n]+", token):
            yield current
            current = _SimpleCommand(is_piped_into=bool(re.match(r"\)*\|(?!\|)", token)))
            redirect = ">" if token.endswith(">") else ""
        elif redirect:
            if ">" in redirect:
                current.written.append(token)
            if redirect == "<":
                current.read.append(token)
            if redirect in (">", ">|", "&>"):
                current.replaced.append(token)
            redirect = ""
        else:
            current.words.append(token)
    yield current


class _CommandAnalysis:
    def __init__(self, root: str) -> None:
        self._root = root
        self._folder: str | None = root  # None once it cannot be told
        self.effects = FileEffects([], [], [], [])

    def reasons(self, line: str, depth: int) -> Iterator[str]:
        if _runs_download(line):
            yield _PIPED
        if re.search(r"(\S)\(\)\s*\{\s*\1\s*\|\s*\1\s*&", line):
            yield "It starts processes without end."
        inner = [first or second for first, second in _substitutions(line)]
        for found in _HERE_DOCUMENT.finditer(line):
            fed = line[: found.start()].rpartition("\n")[2].split() + found[2].split()
            if not _SHELLS.isdisjoint(map(os.path.basename, fed)):
                inner.append(found[3])
        line = _COMMENT.sub(lambda found: found[1] or "", _HERE_DOCUMENT.sub(r"\2", line))
        try:
            commands = list(_simple_commands(line))
        except ValueError:
            commands = []
            yield _UNREADABLE
        is_own_text = False
        for command in commands:
            is_own_text = _prints_own_text(command, is_fed_it=is_own_text or not command.is_piped_into)
            if is_own_text:
                self.effects.replaced.extend(filter(None, map(self._resolved, _replaced(command))))
            written = [*command.written, *_replaced(command)]
            self.effects.written.extend(filter(None, map(self._resolved, written)))
            self.effects.destroyed.extend(self._matches(command.replaced))
            if any(map(self._names_secret, _read(command))):
                yield SECRET
            yield from self._of_targets(command.written, command.words)
            yield from self._of_words(command.words, command.is_piped_into, inner)
        for text in inner:
            yield from self.reasons(text, depth + 1) if depth < _MAX_DEPTH else [_UNREADABLE]

    def _of_words(self, words: list[str], is_piped_into: bool, inner: list[str]) -> Iterator[str]:
        while words and (words[0] in _KEYWORDS or _is_assignment(words[0])):
            words = words[1:]
        if not words:
            return
        program, rest = os.path.basename(words[0]).lower(), words[1:]
        operands = [word for word in rest if not word.startswith("-")]
        finds_and_runs = program == "find" and any(word.startswith(("-exec", "-ok")) for word in rest)
        if program in _WRAPPERS or finds_and_runs:
            # Any later word may be the program, since its own options are unknown.
            for index, word in enumerate(rest[:12]):
                if os.path.basename(word) not in (*_WRAPPERS, "find"):
                    yield from self._of_words(rest[index:], is_piped_into and program != "xargs", inner)
        arguments = " ".join(rest)
        for rule in _RULES:
            if re.fullmatch(rule["program"], program) and re.search(rule.get("arguments", ""), arguments):
                yield rule["why"]
        runs_input = (program in _SHELLS or _is_interpreter(program)) and (not operands or "-s" in rest)
        if program == "eval":
            inner.append(" ".join(operands))
        elif program in _SHELLS and any(re.fullmatch(r"-\w*c\w*", word) for word in rest):
            inner.append("\n".join(operands))
        elif is_piped_into and runs_input:
            yield _PIPED
        elif _is_interpreter(program) and rest[:2] == ["-m", "zerotui"]:
            yield from self._of_words(rest[1:], False, inner)
        elif program in ("cd", "pushd"):
            self._folder = self._resolved(operands[0]) if operands else None
        removed = operands[:-1] if program == "mv" else operands
        if program in ("rm", "mv") and any(map(self._is_everything, removed)):
            yield _OUTSIDE
        self.effects.destroyed.extend(self._destroyed(program, rest, operands))
        yield from self._of_targets(_changed(program, rest, operands), words)

    def _matches(self, words: list[str]) -> Iterator[str]:
        """Yield what exists under these names or patterns."""
        for word in words:
            if self._folder or os.path.isabs(word):
                path = os.path.join(self._folder or "/", word)
                found = islice(glob.iglob(os.path.join(glob.escape(self._folder or "/"), word)), _MAX_MATCHES)
                yield from map(os.path.realpath, [*found, *filter(os.path.exists, [path])])

    def _destroyed(self, program: str, rest: list[str], operands: list[str]) -> Iterator[str]:
        if program == "git" and operands[:1] in (["rm"], ["mv"]) and "--cached" not in rest:
            program, operands = operands[0], operands[1:]
        if program in _DESTROY_ALL and {"-a", "--append"}.isdisjoint(rest):
            yield from self._matches(operands)
        elif program in ("mv", *_CHANGE_LAST):
            named = [after for flag, after in pairwise(rest) if flag in ("-t", "--target-directory")]
            for target in self._matches(named or operands[-1:]):
                if os.path.isdir(target):
                    sources = (each for each in self._matches(operands) if each != target)
                    yield from (os.path.join(target, os.path.basename(each)) for each in sources)
                else:
                    yield target
        elif program in ("dd", "curl", "wget"):
            yield from filter(os.path.isfile, self._matches(_changed(program, rest, operands)))
        elif program == "find" and ("-delete" in rest or "rm" in rest):
            names = [after for flag, after in pairwise(rest) if flag == "-name"] or ["*"]
            self.effects.swept.extend(product(self._matches(operands[:1]), names))

    def _of_targets(self, targets: list[str], words: list[str]) -> Iterator[str]:
        for path in (self._resolved(each) for each in targets if each not in _HARMLESS_TARGETS):
            if path is None or not is_within(path, self._root):
                yield _OUTSIDE
                continue
            parts = os.path.relpath(path, self._root).lower().split(os.sep)
            is_steered = parts[-1] in SETTINGS_FILES and steers_the_assistant(" ".join(words))
            if is_steered or ".git" in parts or ".zerotui" in parts:
                yield _OWN

    def _resolved(self, word: str) -> str | None:
        lacks_folder = self._folder is None and not os.path.isabs(word)
        if lacks_folder or re.search(r"^~|[$`]|\.\*|\{.*(/|\.\.)", word):
            return None
        return os.path.realpath(os.path.join(self._folder or "/", word))

    def _names_secret(self, word: str) -> bool:
        """Tell whether a word names a secret file that exists.

        It may do so by a link, a pattern or `~`, or in a form such as `--file=NAME`.
        """
        for name in {word, *re.split(r"""[\s=@:,'"()]+""", word)}:
            name = os.path.expanduser(re.sub(r"^\$\{?HOME\b\}?", "~", name))
            if "$" in name or (self._folder is None and not os.path.isabs(name)):
                if is_secret_path(name):
                    return True
                continue
            pattern = os.path.join(glob.escape(self._folder or "/"), name)
            for path in islice(glob.iglob(pattern), _MAX_MATCHES):
                if os.path.isfile(path) and any(map(is_secret_path, (path, os.path.realpath(path)))):
                    return True
        return False

    def _is_everything(self, word: str) -> bool:
        everything = self._root, os.path.join(self._root, "*"), os.path.join(self._root, ".git")
        return self._resolved(word) in everything


def _read(command: _SimpleCommand) -> list[str]:
    """Return the words that may name a file that a command reads."""
    words = list(dropwhile(_KEYWORDS.__contains__, command.words))
    program, *rest = words or [""]
    if program in _READ_NO_FILE and not any(word.startswith(("-exec", "-ok", "--files0")) for word in rest):
        return command.read
    if program == "git" and _git_prints_no_file(rest):
        return command.read
    return [*command.read, *(rest[:-1] if program in _CHANGE_LAST else words)]


def _git_prints_no_file(words: list[str]) -> bool:
    action, *rest = (words[2:] if words[:1] == ["-C"] else words) or [""]
    is_verbose = action == "status" and any(re.match(r"-\w*v|--verb", word) for word in rest)
    prints = action in ("add", "rm", "reset", "restore") and any(map(_makes_git_print, rest))
    return action in _GIT_READS_NO_FILE and not (is_verbose or prints)


def _prints_own_text(command: _SimpleCommand, *, is_fed_it: bool) -> bool:
    program, *rest = command.words or [""]
    passes_input_on = program == "tee" or (program == "cat" and not rest)
    return program in (":", "echo", "printf") or (passes_input_on and is_fed_it and not command.read)


def _replaced(command: _SimpleCommand) -> list[str]:
    program, *rest = command.words or [""]
    is_teeing = program == "tee" and {"-a", "--append"}.isdisjoint(rest)
    return [*command.replaced, *(rest if is_teeing else ())]


def _changed(program: str, rest: list[str], operands: list[str]) -> list[str]:
    if program in _CHANGE_ALL:
        return operands
    edits_in_place = program == "sed" and any(re.match(r"-\w*i|--in-place", word) for word in rest)
    if program in _CHANGE_LAST or edits_in_place:
        return operands[-1:]
    if program == "find" and ("-delete" in rest or not _CHANGE_ALL.isdisjoint(rest)):
        return operands[:1]
    if program in _OUTPUT_FLAGS:
        words = [part for word in rest for part in (word.split("=", 1) if word.startswith("--") else [word])]
        return [after for flag, after in pairwise(words) if re.fullmatch(_OUTPUT_FLAGS[program], flag)]
    if program == "git" and operands[:1] in (["clone"], ["init"]):
        folders = operands[2:] if operands[0] == "clone" else operands[1:]
        return folders[-1:]
    return [word[3:] for word in rest if program == "dd" and word.startswith("of=")]
