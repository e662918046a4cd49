"""This module says where a home's server listens, connects a client to it, and sees if it is stuck.

Every CLI call imports this module, so it loads nothing that Python has not loaded already.
"""

import _socket
import os
import sys
import time

from zerotui.errors import TimedOutError, ZerotuiError

if sys.platform == "win32":
    from zerotui.platform.windows import pipe_client

    Connection = pipe_client.Pipe
else:
    Connection = _socket.socket

PROTOCOL = 1
LINK_MARK = "zerotui-link"  # on ssh's output, what follows this line is ours
LOCK_NAME = "server.lock"  # the running server holds this file, and keeps its process id in it
_STATE = r"~\AppData\Local\zerotui" if sys.platform == "win32" else "~/.local/state/zerotui"
_MAX_FOLDER_BYTES = 90  # a socket's whole path may have 103 bytes on macOS and 107 on Linux
_CONNECT_TRIES, _CONNECT_PAUSE_SECONDS = 100, 0.03


class UnresponsiveError(TimedOutError):
    """The server is running, and does not answer."""


def home_override() -> str | None:
    home = os.environ.get("ZEROTUI_HOME")
    return os.path.realpath(os.path.expanduser(home)) if home else None


def run_folder() -> str:
    """Return the folder of the sockets and the lock. No XDG variable affects it, so all logins agree."""
    folder = os.path.join(home_override() or os.path.expanduser(_STATE), "run")
    if sys.platform != "win32" and len(os.fsencode(folder)) > _MAX_FOLDER_BYTES:
        import hashlib

        folder = f"/tmp/zerotui-{os.getuid()}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}"
    return folder


def socket_path(name: str = "server") -> str:
    return os.path.join(run_folder(), f"{name}.sock")


def check_owner(folder: str) -> None:
    if sys.platform != "win32" and os.lstat(folder).st_uid != os.getuid():
        raise ZerotuiError(
            f"{folder} belongs to another user. Remove it, or set ZEROTUI_HOME to your own folder."
        )


def connect(name: str = "server") -> Connection | None:
    """Connect to the running server. Return None if there is none."""
    if sys.platform == "win32":
        return pipe_client.connect(socket_path(name))
    for _ in range(_CONNECT_TRIES):
        connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        try:
            check_owner(run_folder())
            connection.setblocking(False)  # or it would wait for ever behind a full queue of connections
            connection.connect(socket_path(name))
            connection.setblocking(True)
            return connection
        except OSError as error:
            connection.close()
            if not isinstance(error, BlockingIOError):
                return None
        time.sleep(_CONNECT_PAUSE_SECONDS)
    raise unresponsive()


def working_folder() -> str:
    """Return the caller's folder, or its home folder if that was deleted."""
    try:
        return os.getcwd()
    except OSError:
        return os.path.expanduser("~")


def _server_process() -> tuple[int, bool] | None:
    """Return the id in the lock file, if that is a server's, and whether it is suspended."""
    import psutil

    try:
        with open(os.path.join(run_folder(), LOCK_NAME)) as lock:
            process = psutil.Process(int(lock.read()))
        is_stopped = process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
        return (process.pid, is_stopped) if "zerotui.server" in process.cmdline() else None
    except (OSError, ValueError, psutil.Error):
        return None


def is_suspended() -> bool:
    found = _server_process()
    return found is not None and found[1]


def unresponsive() -> UnresponsiveError:
    """Make the error for a silent server, with the cause and remedy as far as they can be seen."""
    match _server_process():
        case (pid, True) if sys.platform != "win32":
            advice = f"Its process, {pid}, is suspended (stopped). Resume it with `kill -CONT {pid}`."
        case (pid, _) if sys.platform != "win32":
            advice = (
                f"Its process, {pid}, is busy or stuck. Try again, or replace it with `kill -9 {pid}`, "
                "which ends no program."
            )
        case _:
            advice = "It is busy or stuck. Try again, or end its process."
    return UnresponsiveError(
        f"The server is not answering. {advice} A request that it had already begun may still take effect."
    )
