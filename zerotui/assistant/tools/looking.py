"""Listing, finding, searching and reading files, never outside the workspace. This runs in a worker."""

import os
import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pathspec import GitIgnoreSpec

from zerotui.assistant.tools.secret_files import THIRD_PARTY, is_secret_path, is_settings_path, values_in
from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.patterns import compile_pattern
from zerotui.core.redaction import redact_file, redact_keys, secrets_found
from zerotui.core.text import listing, printable, suggestion
from zerotui.core.userfiles import encoding_of
from zerotui.plans.draft import MAX_FILE
from zerotui.plans.model import hash_of
from zerotui.plans.proposals import VERSION_LENGTH
from zerotui.plans.tree import Tree

MAX_LISTED, MAX_HITS = 300, 100
_SEARCH_SECONDS, _HIT_LENGTH, _MAX_RULES = 20, 300, 1 << 20
_NEVER_SEARCHED = (".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv")

Work = Generator[None, None, str]
Rules = list[tuple[str, GitIgnoreSpec]]  # each with its folder, the innermost last


def _text_of(data: bytes) -> str | None:
    """None for a binary file."""
    mark, encoding = encoding_of(data)
    if not mark and b"\0" in data[:8192]:
        return None
    return data[len(mark) :].decode(encoding, "replace").replace("\r\n", "\n")


class Workspace:
    """Links are resolved first, and then the tree opens each part without following any."""

    def __init__(self, tree: Tree, secret: str, known: Sequence[str]) -> None:
        self._tree = tree
        self._secret = secret
        self._known = known  # the person's own secrets
        self._deadline = time.monotonic() + _SEARCH_SECONDS

    def resolve(self, given: str) -> str:
        root = self._tree.root
        if "\0" in given:
            raise ZerotuiError("A path cannot hold a NUL character.")
        real = os.path.realpath(os.path.join(root, given))
        if given.split("/")[0] == "~" or os.path.commonpath([root, real]) != root:
            raise RefusedError(f"{printable(given)} is outside the workspace, {printable(root)}.")
        if real == self._secret:
            raise RefusedError(f"{printable(given)} holds zerotui's keys, and is not for a model.")
        return "" if real == root else os.path.relpath(real, root)

    def _existing(self, given: str) -> str:
        if self._tree.nature(path := self.resolve(given)) != "nothing":
            return path
        folder, _, name = path.rpartition("/")
        near = self._tree.names(folder) if self._tree.nature(folder) == "folder" else []
        raise ZerotuiError(f"There is no {printable(given)}. {suggestion(name, near)}".strip())

    def locate(self, path: str) -> dict[str, Any]:
        nature = self._tree.nature(path := self.resolve(path))
        version = self._tree.version(path, whole=True) if nature == "file" else None
        return {
            "path": path,
            "nature": nature,
            "version": version and version.digest[:VERSION_LENGTH],
            "is_empty": not (version and version.size),
            "is_secret": self._is_secret(path),
        }

    def _is_secret(self, path: str) -> bool:
        return is_secret_path(os.path.join(self._tree.root, path))

    def _without_secrets(self, path: str, text: str) -> str:
        """An installed package holds no password of the person's, so it loses only keys."""
        if not set(path.split("/")).isdisjoint(THIRD_PARTY):
            return redact_keys(text, self._known)
        return redact_file(text, self._known, is_settings=is_settings_path(path))

    def read(self, path: str, line: int, lines: int | None, room: int, hides: bool = False) -> dict[str, Any]:
        """Read some lines. ``secrets`` is ``file`` for a secret file, or ``some`` if they have any."""
        given, path, is_secret = printable(path), self._existing(path), is_secret_path(path)
        is_secret |= self._is_secret(path)
        if (nature := self._tree.nature(path)) != "file":
            raise ZerotuiError(
                f"{given} is a folder. Use list_files."
                if nature == "folder"
                else f"{given} is not a plain file."
            )
        with self._tree.open(path) as file:
            data = file.read(MAX_FILE + 1)
        if len(data) > MAX_FILE:
            raise ZerotuiError(f"{given} is larger than {MAX_FILE >> 20} MB. Use a command such as head.")
        if (text := _text_of(data)) is None:
            raise ZerotuiError(f"{given} is a binary file of {len(data):,} bytes.")
        rows = text.removesuffix("\n").split("\n")
        clean_rows = self._without_secrets(path, "\n".join(rows)).split("\n")
        rows = clean_rows if hides else rows
        if line > len(rows):
            raise ZerotuiError(f"{given} has only {len(rows):,} lines.")
        part = "\n".join(rows[line - 1 :][:lines])
        is_cut = len(part) > room and "\n" not in part[:room]
        remark = "That line is longer, and was cut. " * is_cut
        if len(part) > room:
            part = part[:room].rpartition("\n")[0] or part[:room]
        last = line + part.count("\n")
        if (line, last) != (1, len(rows)):
            remark += f"Lines {line}-{last} of {len(rows)}." + f" Give line={last + 1} for more." * (
                last < len(rows)
            )
        has_some = rows[line - 1 : last] != clean_rows[line - 1 : last]
        return {
            "path": path,
            "text": part,
            "remark": remark.strip(),
            "version": hash_of(data)[:VERSION_LENGTH],
            "whole_lines": None if is_cut or hides else (line, last, len(rows)),
            "secrets": "file" if is_secret else "some" if has_some else None,
            "values": values_in(part) if is_secret else secrets_found(part) if has_some else [],
        }

    def instructions(self, names: list[str], room: int) -> tuple[str, list[str]]:
        """Of the files at the top with these names, in any letter case. Also says which are cut."""
        found, cut = [], []
        for name in (name for name in self._tree.names("") if name.lower() in names):
            with suppress(ZerotuiError, OSError):
                if (part := self.read(name, 1, None, room, hides=True))["secrets"]:
                    continue  # a link to a secret file
                found.append(f"From {name}:\n{part['text']}\n{part['remark']}".strip())
                room -= len(part["text"])
                cut += [name] * bool(part["remark"])
        return "\n\n".join(found), cut

    def listing(self, path: str) -> str:
        if self._tree.nature(path := self._existing(path)) != "folder":
            raise ZerotuiError(f"{printable(path)} is not a folder. Use read_file.")
        entries = self._entries(path)
        marks = {"folder": "/", "file": "", "other": " (a link or a special file)"}
        lines = [printable(name) + marks[nature] for name, nature in entries[:MAX_LISTED]]
        lines += [f"and {len(entries) - MAX_LISTED:,} more. Use find_files."] * (len(entries) > MAX_LISTED)
        return "\n".join(lines) or "The folder is empty."

    def _entries(self, folder: str) -> list[tuple[str, str]]:
        def nature(entry: os.DirEntry[str]) -> str:
            if entry.is_dir(follow_symlinks=False):
                return "folder"
            return "file" if entry.is_file(follow_symlinks=False) else "other"

        with self._tree.folder(folder) as descriptor, os.scandir(descriptor) as found:
            return sorted((entry.name, nature(entry)) for entry in found)

    def _rules_in(self, folder: str) -> Rules:
        with suppress(OSError, ZerotuiError, ValueError, re.error):
            if self._tree.nature(path := f"{folder}/.gitignore".lstrip("/")) == "file":
                text = _text_of(self._tree.read(path, _MAX_RULES)) or ""
                return [(folder, GitIgnoreSpec.from_lines(text.split("\n")))]
        return []

    def _walk(self, start: str) -> Iterator[str]:
        """Plain files that git would not ignore. A folder that is asked for by name is entered anyway."""
        if self._tree.nature(start) == "file":
            yield start
            return
        parts = start.split("/") if start else []
        above = [each for end in range(len(parts)) for each in self._rules_in("/".join(parts[:end]))]
        waiting = [(start, [] if start and _is_ignored(start + "/", above) else above)]
        while waiting and not self._is_late():
            folder, rules = waiting.pop()
            rules, inner = rules + self._rules_in(folder), []
            with suppress(OSError):
                for name, nature in self._entries(folder):
                    path = f"{folder}/{name}".lstrip("/")
                    if name in _NEVER_SEARCHED or _is_ignored(path + "/" * (nature == "folder"), rules):
                        continue
                    if nature == "folder":
                        inner.append((path, rules))
                    elif nature == "file" and os.path.join(self._tree.root, path) != self._secret:
                        yield path
            waiting += reversed(inner)

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _time_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.01)

    def _matching(self, path: str, glob: str) -> Iterator[str | None]:
        """None for each file that does not match, so that the work can be cancelled."""
        start = self._existing(path)
        glob = glob.removeprefix(os.path.join(self._tree.root, "")).removeprefix("./") or "*"
        if glob.startswith(("/", "~/")) or ".." in glob.split("/"):
            raise RefusedError(f"The pattern {printable(glob)} leads outside the workspace.")
        braces = re.fullmatch(r"(.*?)\{([^{}]*)\}(.*)", glob)
        globs = [braces[1] + each + braces[3] for each in braces[2].split(",")] if braces else [glob]
        try:
            spec = GitIgnoreSpec.from_lines(globs)
        except (ValueError, re.error):
            raise ZerotuiError(f"{printable(glob)} is not a pattern such as *.py or src/**/*.ts.") from None
        for found in self._walk(start):
            yield (
                found if spec.match_file(found) or spec.match_file(found.removeprefix(start + "/")) else None
            )

    def _report(self, lines: list[str], most: int, nothing: str) -> str:
        if len(lines) > most:
            return "\n".join([*lines[:most], f"There are more than {most}. Narrow the search."])
        late = [f"The search stopped after {_SEARCH_SECONDS} s. Narrow it."] * self._is_late()
        return "\n".join([*lines, *late]) or nothing

    def find(self, pattern: str, path: str) -> Work:
        lines: list[str] = []
        for found in self._matching(path, pattern):
            yield None
            lines += [printable(found)] if found else []
            if len(lines) > MAX_LISTED:
                break
        return self._report(lines, MAX_LISTED, "No file matches. Ignored files and links are left out.")

    def grep(self, text: str, path: str, glob: str, regex: bool) -> Work:
        try:
            pattern = compile_pattern("(?i)" * (text == text.lower()) + (text if regex else re.escape(text)))
        except ValueError as error:
            raise ZerotuiError(f"The text {error}.") from None
        lines: list[str] = []
        skipped: list[str] = []
        for found in self._matching(path, glob):
            yield None
            if self._is_late() or len(lines) > MAX_HITS:
                break
            if found and (self._is_secret(found) or is_secret_path(path)):
                skipped.append(found)
                continue
            with suppress(OSError, ZerotuiError):  # a timeout is an OSError
                content = found and _text_of(self._tree.read(found, MAX_FILE))
                if not (found and content and pattern.search(content, timeout=self._time_left())):
                    continue
                # A hit must not depend on a secret, or that could be guessed piece by piece.
                content = self._without_secrets(found, content)
                position, number = 0, 1
                while position < len(content) and len(lines) <= MAX_HITS:
                    if not (hit := pattern.search(content, position, timeout=self._time_left())):
                        break
                    start = content.rfind("\n", 0, hit.start()) + 1
                    number += content.count("\n", position, start)
                    end = content.find("\n", hit.start()) + 1 or len(content)
                    shown = content[max(start, hit.start() - _HIT_LENGTH // 2) : end][:_HIT_LENGTH]
                    lines.append(f"{printable(found)}:{number}: {shown.rstrip()}")
                    position, number = end, number + 1
        report = self._report(lines, MAX_HITS, "Nothing matches. Ignored files and links are left out.")
        if skipped:
            report += f"\nSecret files were not searched: {listing(skipped)}. read_file asks the user."
        return report


def _is_ignored(path: str, rules: Rules) -> bool:
    for folder, spec in reversed(rules):
        if (verdict := spec.check_file(path[len(folder) :].lstrip("/")).include) is not None:
            return verdict
    return False
