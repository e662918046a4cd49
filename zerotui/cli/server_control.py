"""``zerotui server ...`` runs in the calling process, so that it can outlive the server."""

import json
import sys
import time
from contextlib import suppress
from typing import Annotated

import psutil
import typer

from zerotui import __version__
from zerotui.errors import RefusedError, TimedOutError, UsageError
from zerotui.platform import server_address
from zerotui.protocol import client
from zerotui.protocol.calls import Call, Result
from zerotui.protocol.server_schema import STATUS, STOP_SERVER, StoppingServer
from zerotui.runtime.typer_commands import JsonFlag

_EXIT_SECONDS = 60
_RESTARTS = 3
_NOT_RUNNING = {"running": False, "pid": None, "version": __version__}
_CANNOT_SAVE = ("Cannot write in", "Cannot use", "Another program has locked")

ForceFlag = Annotated[bool, typer.Option("--force", help="Go ahead even if something cannot be saved.")]

app = typer.Typer(help="Start, stop, restart or check the server.", no_args_is_help=True)


def _report(status: object, as_json: bool, sentence: str) -> None:
    print(json.dumps(status, indent=2) if as_json else sentence)


def _call(verb: Call[Result], **arguments: object) -> Result | None:
    """Run a verb, or return None if there is no server."""
    connection = client.connect()
    return client.call(connection, verb, **arguments) if connection else None


def _ask_to_end(*, keep_programs: bool, force: bool) -> StoppingServer | None:
    if not force:
        with suppress(UsageError):
            return _call(STOP_SERVER, keep_programs=keep_programs, if_saved=True)
        # The server that an upgrade replaces may have no such check, but it knows when writes fail.
        status = _call(STATUS)
        for fault in status["faults"] if status else ():
            if fault.startswith(_CANNOT_SAVE):
                raise RefusedError(f"The server was left running. {fault} --force goes ahead all the same.")
    return _call(STOP_SERVER, keep_programs=keep_programs)


def _shut_down(*, keep_programs: bool, force: bool) -> bool:
    """End the server and wait until it has exited. Return whether there was one."""
    if not (answer := _ask_to_end(keep_programs=keep_programs, force=force)):
        if server_address.is_suspended():  # while it was starting or stopping
            raise server_address.unresponsive()
        return False
    pid = answer["pid"]
    deadline = time.monotonic() + _EXIT_SECONDS
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while (state := process.status()) != psutil.STATUS_ZOMBIE:  # psutil's wait would hang on a zombie
            if state == psutil.STATUS_STOPPED:
                raise server_address.unresponsive()
            if time.monotonic() > deadline:
                raise TimedOutError(
                    f"The server, process {pid}, is still stopping. Try again, or end it yourself."
                )
            time.sleep(0.01)
    return True


@app.command()
def start(as_json: JsonFlag = False) -> None:
    """Start the server, unless it is running."""
    found = client.call(client.connect_or_start(warn=True), STATUS)
    _report(found, as_json, f"The server is running as process {found['pid']}.")


@app.command()
def stop(force: ForceFlag = False, as_json: JsonFlag = False) -> None:
    """End every program and the server. The next start brings the panes back."""
    was_running = _shut_down(keep_programs=False, force=force)
    _report(
        _NOT_RUNNING, as_json, "The server has stopped." if was_running else "The server was not running."
    )


@app.command()
def restart(force: ForceFlag = False, as_json: JsonFlag = False) -> None:
    """Replace the server, as after an upgrade. Every program keeps running, except on Windows."""
    for _ in range(_RESTARTS):
        _shut_down(keep_programs=True, force=force)
        found = client.call(client.connect_or_start(warn=True), STATUS)
        # An agent's call in the gap may have started the old installation again.
        if (found["version"], found.get("python")) == (__version__, sys.executable):
            break
    _report(found, as_json, f"The server is running as process {found['pid']}.")


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Describe the server. Exits with status 1 if it is not running."""
    if connection := client.connect():
        found = client.call(connection, STATUS)
        from zerotui.server.verbs.status import show_status  # slow to load

        _report(found, as_json, show_status(found))
        return
    if as_json:
        _report(_NOT_RUNNING, as_json, "")
    print("zerotui: The server is not running. Start it with `zerotui server start`.", file=sys.stderr)
    raise typer.Exit(1)
