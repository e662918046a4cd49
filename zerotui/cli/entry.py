"""The ``zerotui`` command starts here. Launchers that a release has written import this module.

Agents call it constantly and typer takes ten times as long to load as Python does, so a running
server is asked to parse and run the verb. Everything else is imported only when it is needed.
"""

import os
import sys

from zerotui.errors import UnreadRequestError, ZerotuiError

_FEATURES = os.path.join(os.path.dirname(os.path.dirname(__file__)), "features")
_IN_PROCESS = frozenset({"doctor", "help", "completion", "mcp", "server"})
_INTERRUPTED, _BROKEN_PIPE = 130, 141
_HOOK_SECONDS = 5


def main() -> None:
    if sys.platform == "win32":  # where a pipe gets a legacy code page, though the server's answers are UTF-8
        for stream in filter(None, (sys.__stdin__, sys.__stdout__, sys.__stderr__)):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    try:
        status = _run(sys.argv[1:])
    except ZerotuiError as error:
        print(f"zerotui: {error}", file=sys.stderr)
        status = error.status
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        os._exit(_BROKEN_PIPE)
    except OSError as error:  # such as a full disk behind standard output
        print(f"zerotui: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    sys.exit(status)


def _run(argv: list[str]) -> int:
    completing = "_ZEROTUI_COMPLETE" in os.environ
    if not argv and not completing:
        from zerotui.ui.launch import attach

        return attach()
    if argv in (["--help"], ["-h"], ["help"]) and not completing:
        from zerotui.cli import help_overview

        print(help_overview.page())
        return 0
    if argv == ["hook"]:
        os._exit(_hook())
    if len(argv) == 2 and argv[0] == "status-line":
        from zerotui.cli import status_line

        return status_line.run(argv[1], _hook)
    if argv == ["mcp"]:
        from zerotui.cli.mcp_start import serve

        return serve()
    if argv == ["host", "serve"]:
        from zerotui.cli import host_relay

        return host_relay.serve()
    argv = _with_options_last(argv)
    if not completing and (status := _run_in_feature(argv)) is not None:
        return status
    if not completing and argv[0] not in _IN_PROCESS and not argv[0].startswith("-"):
        from zerotui.platform.server_address import connect
        from zerotui.protocol.command_relay import relay

        try:
            if (connection := connect()) and (status := relay(connection, argv)) is not None:
                os._exit(status)  # its output is flushed, and Python's own exit would add a fifth
        except UnreadRequestError:
            pass  # what follows waits for the next server
    import gc

    gc.disable()  # until typer runs: what is loaded now all stays
    if not completing and argv[0] == "server":
        from zerotui.cli.server_control import app
        from zerotui.runtime.typer_runner import run_group

        return run_group(app, argv)
    from zerotui.cli.typer_app import run

    return run(argv)


def _with_options_last(argv: list[str]) -> list[str]:
    """Move to the end the two options that may come before the verb, as AgentZero has --no-wait."""
    first = "".join(argv[:1])
    length = 2 if first == "--host" else int(first == "--no-wait" or first.startswith("--host="))
    end = argv.index("--") if "--" in argv else len(argv)
    return [*argv[length:end], *argv[:length], *argv[end:]] if 0 < length < end else argv


def _run_in_feature(argv: list[str]) -> int | None:
    """Offer the words to the ``cli.py`` of the feature that the first one names. None means that it declined.

    The file is looked for by name, since to read the declarations would slow every call.
    """
    if not (argv[0].islower() and argv[0].isalpha() and os.path.exists(f"{_FEATURES}/{argv[0]}/cli.py")):
        return None
    status: int | None = __import__(f"zerotui.features.{argv[0]}.cli", fromlist=["run"]).run(argv)
    return status


def _hook() -> int:
    """Relay an agent's hook. The agent acts on its output, so this prints no error. It starts no server."""
    from zerotui.platform.server_address import connect
    from zerotui.protocol.command_relay import relay

    sys.stderr = None
    try:
        if connection := connect():
            relay(connection, ["hook"], patience=_HOOK_SECONDS)
            return 0
    except (ZerotuiError, OSError):
        pass
    try:
        if sys.stdin:
            sys.stdin.buffer.read()  # or the agent would write to a closed pipe
    except OSError:
        pass
    return 0
