"""These blocking calls stage a plugin from a folder or a zip file."""

import os
import stat
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from zerotui.errors import ZerotuiError
from zerotui.features.plugins import manifest
from zerotui.features.plugins.staging_folder import MAX_BYTES, StagingFolder, is_litter, not_plain

_ENCRYPTED, _UTF_8 = 0x1, 0x800  # among a member's flags


def _not_plain(path: str, mode: int) -> ZerotuiError:
    return not_plain(path, "a link" if stat.S_ISLNK(mode) else "a special file")


def copy_folder(source: Path, staging: StagingFolder) -> None:
    if not any(name.lower() == manifest.NAME for name in os.listdir(source)):
        raise ZerotuiError(f"{source} has no {manifest.NAME}. Name the folder that holds it.")
    files = []
    folders = [""]
    for folder in folders:
        for name in sorted(os.listdir(source / folder)):
            path = folder + name
            if is_litter(path):
                continue
            found = (source / path).lstat()
            if stat.S_ISDIR(found.st_mode):
                folders.append(f"{path}/")
            elif stat.S_ISREG(found.st_mode):
                staging.admit(path, found.st_size)
                files.append(path)
            else:
                raise _not_plain(path, found.st_mode)
    for path in files:
        with (source / path).open("rb") as file:
            staging.write(path, file)


def unzip(source: Path, staging: StagingFolder) -> None:
    if source.stat().st_size > MAX_BYTES:
        raise ZerotuiError(f"{source} is larger than {MAX_BYTES >> 20} MB, the limit. Shrink it.")
    try:
        with zipfile.ZipFile(source) as archive:
            named = [(_name(each), each) for each in archive.infolist()]
            members = [(path, each) for path, each in named if not (path.endswith("/") or is_litter(path))]
            wrapper = _wrapper([path for path, _ in members])
            for path, member in members:
                _check(path, member)
                staging.admit(path.removeprefix(wrapper), member.file_size)
            for path, member in members:
                with archive.open(member) as file:
                    staging.write(path.removeprefix(wrapper), file)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise ZerotuiError(
            f"{source} is damaged, or is no zip file ({error}). Name a folder, a .zip or a GitHub address."
        ) from None


def _name(member: zipfile.ZipInfo) -> str:
    """Return a member's path. macOS writes UTF-8 and does not say so, and PowerShell writes backslashes."""
    name = member.filename
    if not member.flag_bits & _UTF_8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/").removeprefix("./") or "/"


def _wrapper(paths: list[str]) -> str:
    """Return the one folder that holds everything, as when a folder is zipped whole."""
    tops = {path.partition("/")[0] for path in paths}
    is_wrapped = len(tops) == 1 and all("/" in path for path in paths) and tops.isdisjoint(("", ".."))
    return f"{tops.pop()}/" if is_wrapped else ""


def _check(path: str, member: zipfile.ZipInfo) -> None:
    if (kind := stat.S_IFMT(member.external_attr >> 16)) not in (0, stat.S_IFREG):
        raise _not_plain(path, kind)
    remedy = "Unpack the zip file, and install the folder."
    if member.flag_bits & _ENCRYPTED:
        raise ZerotuiError(f"{path!r} has a password. {remedy}")
    # With any other method, one read can expand without bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ZerotuiError(f"{path!r} is not packed with Deflate. {remedy}")
