"""This module opens a file so that it can be renamed or deleted meanwhile, as any can on POSIX."""

import os
import sys

assert sys.platform == "win32"

import _winapi
import msvcrt

_SHARE_READ, _SHARE_WRITE, _SHARE_DELETE = 1, 2, 4
_OPEN_ALWAYS = 4


def open_to_append(path: os.PathLike[str] | str, *, exclusively: bool = False) -> int:
    """Return a descriptor, which can read too. A second exclusive writer gets ``PermissionError``."""
    rights = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    shared = _SHARE_READ | _SHARE_DELETE | (0 if exclusively else _SHARE_WRITE)
    handle = _winapi.CreateFile(os.fspath(path), rights, shared, 0, _OPEN_ALWAYS, 0, 0)
    return msvcrt.open_osfhandle(handle, os.O_APPEND | os.O_NOINHERIT)
