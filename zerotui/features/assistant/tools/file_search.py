"""This module lists, finds, searches and reads files in a worker, never outside the workspace."""

import os
import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress

from pathspec import GitIgnoreSpec

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant.tools import secret_files
from zerotui.features.assistant.tools.operations import INSTRUCTION_FILES, Excerpt, Located
from zerotui.features.plans.data_model import hash_of
from zerotui.features.plans.draft import MAX_FILE
from zerotui.features.plans.file_tree import FileTree
from zerotui.features.plans.step_parser import VERSION_LENGTH
from zerotui.platform.user_files import encoding_of
from zerotui.text.redaction import redact_file, redact_keys, secrets_found
from zerotui.text.strings import listing, printable, suggestion
from zerotui.text.user_regex import compile_pattern

MAX_LISTED, MAX_HITS = 300, 100
_SEARCH_SECONDS, _HIT_LENGTH, _MAX_RULES = 20, 300, 1 << 20
_NEVER_SEARCHED = (".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv")

Work = Generator[None, None, str]
Rules = list[tuple[str, GitIgnoreSpec]]  # each with its folder, the innermost last


def _text_of(data: bytes) -> str | None:
    """Decode a file's bytes, or return None for a binary file."""
    mark, encoding = encoding_of(data)
    if not mark and b"\0" in data[:8192]:
        return None
    return data[len(mark) :].decode(encoding, "replace").replace("\r\n", "\n")


class WorkspaceReader:
    """A workspace reader answers one request about a workspace's files.

    Links are resolved first, and then the tree opens each part without following any.
    """

    def __init__(self, tree: FileTree, keys_file: str, known: Sequence[str]) -> None:
        self._tree = tree
        self._keys_file = keys_file
        self._known = known  # the person's own secrets
        self._deadline = time.monotonic() + _SEARCH_SECONDS

    def resolve(self, given: str) -> str:
        root = self._tree.root
        if "\0" in given:
            raise ZerotuiError("A path cannot hold a NUL character.")
        real = os.path.realpath(os.path.join(root, given))
        if given.split("/")[0] == "~" or os.path.commonpath([root, real]) != root:
            raise RefusedError(f"{printable(given)} is outside the workspace, {printable(root)}.")
        if real == self._keys_file:
            raise RefusedError(f"{printable(given)} holds zerotui's keys, and is not for a model.")
        return "" if real == root else os.path.relpath(real, root)

    def _existing(self, given: str) -> str:
        path = self.resolve(given)
        if self._tree.nature(path) != "nothing":
            return path
        folder, _, name = path.rpartition("/")
        near = self._tree.names(folder) if self._tree.nature(folder) == "folder" else []
        raise ZerotuiError(f"There is no {printable(given)}. {suggestion(name, near)}".strip())

    def locate(self, path: str) -> Located:
        path = self.resolve(path)
        nature = self._tree.nature(path)
        version = self._tree.version(path, whole=True) if nature == "file" else None
        return {
            "path": path,
            "nature": nature,
            "version": version.digest[:VERSION_LENGTH] if version else None,
            "is_empty": not (version and version.size),
            "is_secret": self._is_secret(path),
        }

    def _is_secret(self, path: str) -> bool:
        return secret_files.is_secret_path(os.path.join(self._tree.root, path))

    def _without_secrets(self, path: str, text: str) -> str:
        """Redact a file. An installed package holds no password of the person's, so it loses only keys."""
        if not set(path.split("/")).isdisjoint(secret_files.THIRD_PARTY):
            return redact_keys(text, self._known)
        return redact_file(text, self._known, is_settings=secret_files.is_settings_path(path))

    def read(self, path: str, line: int, lines: int | None, room: int, hides: bool = False) -> Excerpt:
        """Read as many of the lines as fit in ``room``. With ``hides``, their secrets are redacted."""
        given = printable(path)
        is_secret = secret_files.is_secret_path(path)  # by the name that was given, or by where that leads
        path = self._existing(path)
        is_secret |= self._is_secret(path)
        nature = self._tree.nature(path)
        if nature != "file":
            problem = "is a folder. Use list_files." if nature == "folder" else "is not a plain file."
            raise ZerotuiError(f"{given} {problem}")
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
        remark = "That line is longer, and was cut. " if is_cut else ""
        if len(part) > room:
            part = part[:room].rpartition("\n")[0] or part[:room]
        last = line + part.count("\n")
        if (line, last) != (1, len(rows)):
            remark += f"Lines {line}-{last} of {len(rows)}."
        if last < len(rows):
            remark += f" Give line={last + 1} for more."
        excerpt: Excerpt = {
            "path": path,
            "text": part,
            "remark": remark.strip(),
            "version": hash_of(data)[:VERSION_LENGTH],
            "whole_lines": None if is_cut or hides else (line, last, len(rows)),
            "secrets": None,
            "values": [],
        }
        if is_secret:
            excerpt |= {"secrets": "file", "values": secret_files.values_in(part)}
        elif rows[line - 1 : last] != clean_rows[line - 1 : last]:
            excerpt |= {"secrets": "some", "values": secrets_found(part)}
        return excerpt

    def instructions(self, room: int) -> tuple[str, list[str]]:
        """Return the text of the instruction files at the top, in any letter case, and which are cut."""
        found, cut = [], []
        for name in (name for name in self._tree.names("") if name.lower() in INSTRUCTION_FILES):
            with suppress(ZerotuiError, OSError):
                part = self.read(name, 1, None, room, hides=True)
                if part["secrets"]:
                    continue  # a link to a secret file
                found.append(f"From {name}:\n{part['text']}\n{part['remark']}".strip())
                room -= len(part["text"])
                if part["remark"]:
                    cut.append(name)
        return "\n\n".join(found), cut

    def listing(self, path: str) -> str:
        path = self._existing(path)
        if self._tree.nature(path) != "folder":
            raise ZerotuiError(f"{printable(path)} is not a folder. Use read_file.")
        entries = self._entries(path)
        marks = {"folder": "/", "file": "", "other": " (a link or a special file)"}
        lines = [printable(name) + marks[nature] for name, nature in entries[:MAX_LISTED]]
        if len(entries) > MAX_LISTED:
            lines.append(f"and {len(entries) - MAX_LISTED:,} more. Use find_files.")
        return "\n".join(lines) or "The folder is empty."

    def _entries(self, folder: str) -> list[tuple[str, str]]:
        def nature(entry: os.DirEntry[str]) -> str:
            if entry.is_dir(follow_symlinks=False):
                return "folder"
            return "file" if entry.is_file(follow_symlinks=False) else "other"

        with self._tree.folder(folder) as descriptor, os.scandir(descriptor) as found:
            return sorted((entry.name, nature(entry)) for entry in found)

    def _rules_in(self, folder: str) -> Rules:
        path = f"{folder}/.gitignore".lstrip("/")
        with suppress(OSError, ZerotuiError, ValueError, re.error):
            if self._tree.nature(path) == "file":
                text = _text_of(self._tree.read(path, _MAX_RULES)) or ""
                return [(folder, GitIgnoreSpec.from_lines(text.split("\n")))]
        return []

    def _walk(self, start: str) -> Iterator[str]:
        """Yield the plain files that git would not ignore. A folder asked for by name is entered anyway."""
        if self._tree.nature(start) == "file":
            yield start
            return
        parts = start.split("/") if start else []
        above = [each for end in range(len(parts)) for each in self._rules_in("/".join(parts[:end]))]
        waiting = [(start, [] if start and _is_ignored(start + "/", above) else above)]
        while waiting and not self._is_late():
            folder, rules = waiting.pop()
            rules = rules + self._rules_in(folder)
            inner = []
            with suppress(OSError):
                for name, nature in self._entries(folder):
                    path = f"{folder}/{name}".lstrip("/")
                    as_git_spells_it = f"{path}/" if nature == "folder" else path
                    if name in _NEVER_SEARCHED or _is_ignored(as_git_spells_it, rules):
                        continue
                    if nature == "folder":
                        inner.append((path, rules))
                    elif nature == "file" and os.path.join(self._tree.root, path) != self._keys_file:
                        yield path
            waiting += reversed(inner)

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _time_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.01)

    def _matching(self, path: str, glob: str) -> Iterator[str | None]:
        """Yield each file that matches, and None for each other, so that the work can be cancelled."""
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
            is_match = spec.match_file(found) or spec.match_file(found.removeprefix(start + "/"))
            yield found if is_match else None

    def _report(self, lines: list[str], most: int, nothing: str) -> str:
        if len(lines) > most:
            return "\n".join([*lines[:most], f"There are more than {most}. Narrow the search."])
        late = [f"The search stopped after {_SEARCH_SECONDS} s. Narrow it."] if self._is_late() else []
        return "\n".join([*lines, *late]) or nothing

    def find(self, path: str, pattern: str) -> Work:
        lines: list[str] = []
        for found in self._matching(path, pattern):
            yield None
            lines += [printable(found)] if found else []
            if len(lines) > MAX_LISTED:
                break
        return self._report(lines, MAX_LISTED, "No file matches. Ignored files and links are left out.")

    def grep(self, path: str, text: str, glob: str, regex: bool) -> Work:
        any_case = "(?i)" if text == text.lower() else ""
        try:
            pattern = compile_pattern(any_case + (text if regex else re.escape(text)))
        except ValueError as error:
            raise ZerotuiError(f"The text {error}.") from None
        lines: list[str] = []
        skipped: list[str] = []
        for found in self._matching(path, glob):
            yield None
            if self._is_late() or len(lines) > MAX_HITS:
                break
            if found and (self._is_secret(found) or secret_files.is_secret_path(path)):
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
