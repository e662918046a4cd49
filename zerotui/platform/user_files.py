"""These functions read and replace the files that people write, however their editor saved them."""

import codecs
import glob
import os
import re
import stat
import sys
import time
import tomllib
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from zerotui.errors import UsageError, ZerotuiError

_RENAME_TRIES, _RENAME_SECONDS = 25, 0.02
_NOT_WRITTEN = ("node_modules", "site-packages", "venv")
_MARKS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))


@contextmanager
def os_errors_as(problem: str, remedy: str = "") -> Iterator[None]:
    """Turn an ``OSError`` into an error for a person: the problem, the system's reason, and any remedy."""
    try:
        yield
    except OSError as error:
        raise ZerotuiError(f"{problem}: {error.strerror}. {remedy}".rstrip()) from None


def walk(root: str, seconds: float) -> Iterator[str]:
    """Yield the files in a folder that git does not know, the shallowest first since time may run out."""
    deadline = time.monotonic() + seconds
    folders = [""]
    for folder in folders:
        if time.monotonic() > deadline:
            return
        with suppress(OSError), os.scandir(os.path.join(root, folder)) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield os.path.join(folder, entry.name)
                elif not entry.name.startswith(".") and entry.name not in _NOT_WRITTEN:
                    folders.append(os.path.join(folder, entry.name))


def completions(typed: str, folder: str = ".") -> list[str]:
    """List the paths that start like this, spelled as it is. A folder's ends with a separator."""
    start = os.path.join(folder, os.path.expanduser(typed))
    found = glob.glob(glob.escape(start) + "*")
    return sorted(typed + path[len(start) :] + (os.sep if os.path.isdir(path) else "") for path in found)


def read_text(path: Path, limit: int | None = None) -> str:
    return decode(read_bytes(path, limit), path)


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    """Read a file. With a limit it must be a plain one, since a pipe or device might never end."""
    with os_errors_as(f"Cannot read {path}"):
        if limit is not None and not stat.S_ISREG((found := path.stat()).st_mode):
            raise ZerotuiError(f"{path} is not a plain file. Name one that is.")
        if limit is not None and found.st_size > limit:
            raise ZerotuiError(f"{path} is larger than {limit >> 20} MB, the limit. Split it up.")
        return path.read_bytes()


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """Return the byte order mark, if there is one, and the encoding of what follows it."""
    return next((each for each in _MARKS if data.startswith(each[0])), (b"", "utf-8"))


def decode(data: bytes, path: Path) -> str:
    mark, encoding = encoding_of(data)
    try:
        return data[len(mark) :].decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ZerotuiError(f"{path} is not UTF-8 at line {line}. Save it as UTF-8.") from None


def usual_ending(text: str) -> str:
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Write a file all at once, keeping the permissions of one that is there."""
    with os_errors_as(f"Cannot write {path}"):
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content, mode)


def write_whole(path: Path, content: bytes, mode: int = 0o600) -> None:
    target = path.resolve()  # a link into a dotfiles repository stays a link
    draft = target.with_name(f".{target.name}.new")
    try:
        draft.unlink(missing_ok=True)  # in a cloned folder it could be a link to any file
        draft.touch(mode=0o600, exist_ok=False)
        draft.write_bytes(content)
        draft.chmod(target.stat().st_mode if target.exists() else mode)
        _rename_over(draft, target)
    except OSError:
        draft.unlink(missing_ok=True)
        raise


def _rename_over(draft: Path, target: Path) -> None:
    """Rename, with retries on Windows, which refuses while a virus scanner reads the target."""
    for _ in range(_RENAME_TRIES if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(_RENAME_SECONDS)
    draft.replace(target)


def plain_toml(text: str) -> str:
    """Give text LF line ends, and take out the no-break spaces that come with pastes from web pages."""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def parse_toml(text: str, path: Path, keep_case: Container[str] = ("env",)) -> dict[str, Any]:
    """Parse, and put keys in lower case, except inside the tables named in ``keep_case``."""
    try:
        return dict(_lower_keys(tomllib.loads(plain_toml(text)), keep_case))
    except (ValueError, RecursionError) as error:
        raise ZerotuiError(f'{path} is not valid TOML: {error}. Write entries as: name = "text"') from None


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    """Parse a mapping, and put its own keys in lower case.

    An error never quotes the file, which may hold a key.
    """
    import yaml  # seldom needed

    try:
        found = yaml.safe_load(re.sub(r"(?m)^\t+", lambda indent: "    " * len(indent[0]), plain_toml(text)))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it cannot be read"
        place = f", line {mark.line + 1}," if mark else ""
        raise UsageError(f"{path}{place} is not valid YAML: {cause}. Check its quotes and indents.") from None
    if not isinstance(found, dict | None):
        raise UsageError(f"{path} must hold entries such as `name: value`.")
    return {str(key).lower(): value for key, value in (found or {}).items()}


def _lower_keys(value: Any, keep_case: Container[str]) -> Any:
    if isinstance(value, list):
        return [_lower_keys(item, keep_case) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key.lower(): item if key.lower() in keep_case else _lower_keys(item, keep_case)
        for key, item in value.items()
    }
