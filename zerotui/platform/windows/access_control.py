"""These functions keep other users out of a pipe or folder."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

assert sys.platform == "win32"

import pywintypes
import win32api
import win32security


@contextmanager
def as_os_errors(path: str | None = None) -> Iterator[None]:
    """Raise pywin32's errors as ``OSError``, which they are not."""
    try:
        yield
    except pywintypes.error as error:
        raise OSError(0, error.strerror.rstrip("."), path, error.winerror) from None


def _own(fact: int) -> Any:
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    return win32security.GetTokenInformation(token, fact)


def user() -> str:
    return win32security.ConvertSidToStringSid(_own(win32security.TokenUser)[0])


def _described(text: str) -> Any:
    return win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
        text, win32security.SDDL_REVISION_1
    )


def for_this_user() -> Any:
    """Return security attributes that let in only this user.

    An administrator's also keep out that user's ordinary programs, whose rights they would raise.
    """
    attributes = win32security.SECURITY_ATTRIBUTES()
    label = "S:(ML;;NWNR;;;HI)" if _own(win32security.TokenElevation) else ""
    attributes.SECURITY_DESCRIPTOR = _described(f"O:{user()}D:P(A;;GA;;;{user()}){label}")
    return attributes


def owner_of(handle: int) -> str:
    with as_os_errors():
        found = win32security.GetSecurityInfo(
            handle, win32security.SE_KERNEL_OBJECT, win32security.OWNER_SECURITY_INFORMATION
        )
    return win32security.ConvertSidToStringSid(found.GetSecurityDescriptorOwner())


def make_private(folder: str) -> None:
    """Close a folder to other users, with what is made in it from now on."""
    with as_os_errors(folder):
        only_ours = _described(f"D:P(A;OICI;FA;;;{user()})(A;OICI;FA;;;SY)")
        win32security.SetFileSecurity(folder, win32security.DACL_SECURITY_INFORMATION, only_ours)
