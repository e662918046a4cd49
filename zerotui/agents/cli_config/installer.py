"""``zerotui integrate`` adds zerotui to an agent CLI's own settings files. These functions block."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from zerotui.agents.cli_config import hook_and_mcp_entries
from zerotui.agents.cli_config.text_edits import JsonFormat, Piece, TomlFormat, missing, value_at
from zerotui.agents.profile import ConfigPart, Profile
from zerotui.agents.profile_paths import expand_path
from zerotui.errors import ZerotuiError
from zerotui.platform.user_files import os_errors_as, replace_file
from zerotui.text.json_edit import leaves


class InstallReceipt(TypedDict):
    """A receipt says what an installation did to one file.

    It holds none of the file's text, which may be secret.
    """

    digest: str  # of the file as it was left
    spans: list[tuple[int, int]]  # the insertions, in the order that they were made
    added: list[Piece]
    containers: list[list[str]]  # the tables and lists that it created
    paths: list[str]  # the file and the folders that it created


InstallReceipts = dict[str, InstallReceipt]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class SettingsFile:
    """This is one of a CLI's settings files, with the part of a profile that goes in it."""

    def __init__(
        self, profile: Profile, part: ConfigPart, zerotui: Path, environment: Mapping[str, str]
    ) -> None:
        self.path = Path(expand_path(part.file, environment))
        with_comments = self.path.with_suffix(".jsonc")
        if self.path.suffix == ".json" and not self.path.exists() and with_comments.exists():
            self.path = with_comments
        self.note = part.note
        self._whole: str = hook_and_mcp_entries.fill_placeholders(part.text, zerotui)
        self._addition = hook_and_mcp_entries.addition(profile, part, zerotui)
        self._format: JsonFormat | TomlFormat = TomlFormat() if self.path.suffix == ".toml" else JsonFormat()

    def _read(self) -> str:
        with os_errors_as(f"Cannot read {self.path}"), self._refusing_bad_text():
            text = self.path.read_bytes().decode() if self.path.exists() else ""
            if not self._whole:
                list(missing(self._format.data(text), self._addition))
        return text

    @contextmanager
    def _refusing_bad_text(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, RecursionError) as error:
            remedy = "Nothing was changed. Rewrite that part and try again."
            raise ZerotuiError(f"Cannot edit {self.path}: {error}. {remedy}") from None

    def is_installed(self) -> bool:
        text = self._read()
        if self._whole:
            return text == self._whole
        return not any(missing(self._format.data(text), self._addition))

    def plan(self, earlier: InstallReceipt | None) -> tuple[str, InstallReceipt] | None:
        """Return the text and receipt that installing would write, or None if there is nothing to do."""
        before = text = self._read()
        if self.is_installed():
            return None
        is_as_left = earlier is not None and earlier["digest"] == _digest(before)
        spans = earlier["spans"][:] if earlier and is_as_left else []
        paths = [str(path) for path in (self.path, *self.path.parents) if not os.path.lexists(path)]
        containers: list[list[str]] = []
        added: list[Piece] = []
        if self._whole:
            if before and not earlier:
                raise ZerotuiError(f"{self.path} exists, and zerotui did not write it. Move it aside first.")
            text, spans = self._whole, [(0, len(self._whole))]
        else:
            data = self._format.data(before)
            added = list(missing(data, self._addition))
            wanted = {path[:length] for path, _ in leaves(self._addition) for length in (1, 2)}
            containers = [list(path) for path in wanted if value_at(data, path) is None]
            with self._refusing_bad_text():
                while edit := self._format.next_edit(text, self._addition):
                    offset, inserted = edit
                    text = text[:offset] + inserted + text[offset:]
                    spans.append((offset, offset + len(inserted)))
        if earlier:
            added += earlier["added"]
            containers += earlier["containers"]
            paths += earlier["paths"]
            # What is left of an earlier installation has no spans, so it has to be looked for.
            spans = spans if self._whole or is_as_left else []
        receipt = InstallReceipt(
            digest=_digest(text), spans=spans, added=added, containers=containers, paths=paths
        )
        return text, receipt

    def uninstall(self, receipt: InstallReceipt | None) -> bool:
        """Undo the installation, and return whether the file changed.

        A file that is as it was left is restored byte for byte. Otherwise our entries go and later edits
        stay.
        """
        before = text = self._read()
        if receipt and receipt["spans"] and receipt["digest"] == _digest(text):
            for start, end in reversed(receipt["spans"]):
                text = text[:start] + text[end:]
        elif self._whole:
            text = "" if receipt or text == self._whole else text
        elif text.strip() and receipt:
            text = self._format.remove(text, receipt["added"], receipt["containers"])
        elif text.strip():
            data = self._format.data(text)
            # With no receipt, an entry is ours only if it is just as we would write it.
            same: list[Piece] = [
                (path, value)
                for path, value in leaves(self._addition)
                if isinstance(value, list) or value_at(data, path) == value
            ]
            text = self._format.remove(text, same, [])
        own_file = [str(self.path)] if self._whole else []
        created = receipt["paths"] if receipt else own_file
        if str(self.path) in created and "".join(text.split()) in ("", "{}"):
            self.path.unlink(missing_ok=True)
            for folder in sorted(created, key=len, reverse=True):
                with suppress(OSError):  # it is the file, or it holds something now
                    os.rmdir(folder)
        elif text != before:
            replace_file(self.path, text.encode())
        return text != before


def install(files: list[SettingsFile], receipts: InstallReceipts) -> list[bool]:
    """Install, and return which files changed. Every file is checked before any is written."""
    changes = [file.plan(receipts.get(str(file.path))) for file in files]
    for file, change in zip(files, changes, strict=True):
        if change:
            text, receipt = change
            replace_file(file.path, text.encode())
            receipts[str(file.path)] = receipt
    return [change is not None for change in changes]


def uninstall(files: list[SettingsFile], receipts: InstallReceipts) -> list[bool]:
    changed = []
    for file in reversed(files):  # the first may have made the folder that they share
        changed.append(file.uninstall(receipts.get(str(file.path))))
        receipts.pop(str(file.path), None)
    return changed[::-1]
