"""A check is one finding of ``zerotui doctor``."""

import re
from dataclasses import dataclass
from typing import Literal

from zerotui.errors import ZerotuiError

# A note is about something optional. Only a problem makes the doctor fail.
Status = Literal["ok", "note", "problem"]


@dataclass(frozen=True)
class Check:
    """A check says how one thing stands, and what would fix it."""

    name: str
    status: Status
    detail: str
    fix: str = ""  # a command to paste


def from_error(name: str, status: Status, error: ZerotuiError) -> Check:
    """Make a check from an error. The command that the error recommends becomes the fix."""
    command = re.search(r"Run `([^`]+)`", str(error))
    return Check(name, status, str(error), command[1] if command else "")
