"""These functions copy the starter skills, and find the skills that an agent can see. They block."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from zerotui.errors import ZerotuiError
from zerotui.platform.paths import shipped
from zerotui.platform.user_files import read_text, replace_file
from zerotui.text.strings import one_line, without_controls

PROJECT_FOLDERS = (".claude/skills", ".agents/skills")  # no one folder serves every CLI
_FILE = "SKILL.md"
_MAX_SKILLS = 500


def briefing() -> str:
    """Return what teaches an agent the commands: the main starter skill, without its front matter."""
    return _split_front_matter(read_text(shipped("skills") / "zerotui" / _FILE))[1].strip()


def import_starters(folder: Path, *, force: bool) -> Iterator[tuple[Path, str]]:
    """Copy the starter skills into a project. Yield each file with what became of it."""
    source = shipped("skills")
    for place in PROJECT_FOLDERS:
        for file in sorted(source.glob(f"*/{_FILE}")):
            copy = folder / place / file.relative_to(source)
            content = file.read_bytes()
            if copy.is_file() and copy.read_bytes() == content:
                yield copy, "current"
            elif copy.exists() and not force:
                yield copy, "kept"
            else:
                replace_file(copy, content, mode=0o644)
                yield copy, "written"


def find_skills(here: Path, folders: Iterable[Path]) -> dict[str, str]:
    """Return each skill's description by its name. Of two with one name, the first wins."""
    skills: dict[str, str] = {}
    for file in _files_in(here, folders, "*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"):
        with suppress(ZerotuiError):
            fields = _split_front_matter(read_text(file))[0] if file.is_file() else {}
            name = one_line(fields.get("name") or file.parent.name, 64)
            if fields.get("user-invocable", "").lower() != "false":
                skills.setdefault(name, one_line(fields.get("description", ""), 300))
    return skills


def find_commands(here: Path, folders: Iterable[Path]) -> dict[str, str]:
    """Return the same of a CLI's custom slash commands, which are a file each in Markdown or TOML."""
    commands: dict[str, str] = {}
    for file in _files_in(here, folders, "*.*"):
        if (suffix := file.suffix.lower()) in (".md", ".toml") and file.is_file():
            with suppress(ZerotuiError, tomllib.TOMLDecodeError):
                text = read_text(file)
                fields = _split_front_matter(text)[0] if suffix == ".md" else tomllib.loads(text)
                name = one_line(file.stem, 64)
                commands.setdefault(name, one_line(str(fields.get("description", "")), 300))
    return commands


def _files_in(here: Path, folders: Iterable[Path], pattern: str) -> Iterator[Path]:
    """Yield the files that match. Relative folders count from here up to the repository's top."""
    above = [here, *here.parents]
    top = next((index for index, folder in enumerate(above) if (folder / ".git").exists()), 0)
    for folder in dict.fromkeys(base / folder for folder in folders for base in above[: top + 1]):
        yield from sorted(folder.glob(pattern))[:_MAX_SKILLS]


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Return the top-level text entries of the YAML front matter, and the rest."""
    text = without_controls(text)
    match = re.match(r"\s*---[ \t]*\n(.*?)\n---[ \t]*$", text, re.DOTALL | re.M)
    if match is None:
        return {}, text
    entries = re.findall(r"^([\w-]+):[ \t]*(?:[>|][+-]?)?(.*(?:\n[ \t].*)*)", match[1], re.MULTILINE)
    return {key.lower(): " ".join(value.split()).strip("\"'") for key, value in entries}, text[match.end() :]
