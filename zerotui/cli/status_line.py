"""``zerotui status-line FILE`` runs the status line in a settings file, and tells the server its input.

Claude Code runs it at every turn, so it imports as little as ``zerotui hook`` does.
"""

import os
import sys
from _json import make_scanner
from collections.abc import Callable
from io import BytesIO, TextIOWrapper

_SHELL = "/bin/sh"  # as Claude Code would have used


class _JsonOptions:
    """These are what the C half of ``json`` needs. Importing the rest would double the time of a call."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_int = parse_constant = float


def run(settings_file: str, send_hook: Callable[[], int]) -> int:
    """Become the user's command, so that its output, status and signals are its own."""
    if sys.platform == "win32":
        return 0
    given = sys.stdin.buffer.read()
    command = _command_in(settings_file)
    reading, writing = os.pipe()
    # Two children, so that neither the command nor the server can hold up the other.
    _in_background(lambda: _forward(given, send_hook), closing=(reading, writing))
    _in_background(lambda: os.write(writing, given), closing=(reading,))
    os.dup2(reading, 0)
    _restore_signals()
    return os.execv(_SHELL, [_SHELL, "-c", command])


def _command_in(settings_file: str) -> str:
    """Read the command each time, as Claude Code follows edits. With none, the line is empty."""
    try:
        with open(settings_file, "rb") as file:
            text = file.read().decode().lstrip("\ufeff \t\r\n")
        settings, _ = make_scanner(_JsonOptions)(text, 0)  # type: ignore[arg-type]
        command = settings["statusLine"]["command"]
    except Exception:  # the scanner's own errors vary with whether `json` is loaded
        return ""
    return command if isinstance(command, str) and "\0" not in command else ""


def _in_background(work: Callable[[], object], closing: tuple[int, ...]) -> None:
    """Work in a child that holds none of the pipes whose end Claude Code waits for."""
    try:
        if sys.platform == "win32" or os.fork():
            return
    except OSError:  # the user's line still runs
        return
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        for descriptor in closing:
            os.close(descriptor)
        work()
    finally:
        os._exit(0)


def _forward(given: bytes, send_hook: Callable[[], int]) -> None:
    body = given.strip().removesuffix(b"}").rstrip()
    comma = b"" if body.endswith(b"{") else b","
    sys.stdin = TextIOWrapper(BytesIO(body + comma + b'"hook_event_name":"StatusLine"}'))
    send_hook()


def _restore_signals() -> None:
    """Python ignores these two, and a program that it starts would too."""
    import _signal  # type: ignore[import-not-found]

    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
