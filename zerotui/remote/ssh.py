"""These functions start the user's ssh, and tell from its errors what the person can do."""

import re
import shlex
import shutil
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from subprocess import PIPE

import trio

from zerotui.config.setting_types import HostSettings
from zerotui.errors import ZerotuiError
from zerotui.platform.deadlines import deadline
from zerotui.protocol.transport import Channel
from zerotui.text.strings import one_line

CONNECT_SECONDS = 30  # or ssh would wait for ever on a port that accepts and says nothing
# After the user's own, since ssh takes the first value of each. The server has no terminal to ask on,
# and must neither hold the user's forwarded ports nor be the master that their logins share.
_OPTIONS = (
    "BatchMode=yes",
    "ClearAllForwardings=yes",
    f"ConnectTimeout={deadline('ssh_connect', CONNECT_SECONDS):.0f}",
    "ControlMaster=no",
    "RemoteCommand=none",
    "ServerAliveInterval=30",
)
# A command's PATH lacks what a login adds. It is quoted so that any of the usual shells passes it on.
_SERVE = (
    'PATH="$HOME/.local/bin:$PATH:/opt/homebrew/bin:/usr/local/bin"; command -v zerotui >/dev/null && '
    'exec zerotui host serve; exec "${SHELL:-sh}" -l -c "exec zerotui host serve"'
)
_KEPT_BYTES = 4000
_EXIT_SECONDS = 1.0
SSH_FAILED, _NOT_FOUND, _NOT_KNOWN = 255, (126, 127), 2


class NeedsPersonError(ZerotuiError):
    """Trying again will not help until someone has acted."""


def manual_command(host: HostSettings, *words: str) -> str:
    return shlex.join(["ssh", *host.ssh, host.destination, *words])


def command_line(host: HostSettings, remote: str, environment: Mapping[str, str]) -> list[str]:
    if (program := shutil.which("ssh", path=environment.get("PATH"))) is None:
        raise NeedsPersonError("ssh was not found. Install OpenSSH's client.")
    options = [word for option in _OPTIONS for word in ("-o", option)]
    return [program, *host.ssh, "-T", *options, "--", host.destination, remote]


@dataclass
class SshProcess:
    """This is a running ssh, with its channel and the end of its standard error."""

    process: trio.Process
    channel: Channel
    errors: bytearray = field(default_factory=bytearray)
    has_finished: trio.Event = field(default_factory=trio.Event)

    async def _collect_errors(self) -> None:
        assert self.process.stderr
        async for part in self.process.stderr:
            self.errors[:] = (self.errors + part)[-_KEPT_BYTES:]
        self.has_finished.set()

    async def status_and_errors(self) -> tuple[int | None, str]:
        with trio.move_on_after(_EXIT_SECONDS):
            await self.process.wait()
            await self.has_finished.wait()
        return self.process.returncode, self.errors.decode(errors="replace")


@asynccontextmanager
async def connect(host: HostSettings, environment: Mapping[str, str]) -> AsyncIterator[SshProcess]:
    """Log in, and run `zerotui host serve` there."""
    remote = f"{host.command} host serve" if host.command else f"sh -c '{_SERVE}'"
    command = command_line(host, remote, environment)
    try:
        process = await trio.lowlevel.open_process(
            command, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE
        )
    except (OSError, ValueError) as error:
        raise NeedsPersonError(f"ssh could not start: {error}.") from None
    assert process.stdio
    assert process.stderr
    opened = SshProcess(process, Channel(process.stdio))
    failure = None
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(opened._collect_errors)
            try:
                yield opened
            except ZerotuiError as error:  # out of the nursery, which would wrap it
                failure = error
            nursery.cancel_scope.cancel()
    finally:
        with trio.CancelScope(shield=True):
            process.terminate()  # and not kill, so that it ends its jump host's ssh too
            await process.stdio.aclose()
            await process.stderr.aclose()
            with trio.move_on_after(_EXIT_SECONDS):
                await process.wait()
            process.kill()
            await process.wait()
    if failure:
        raise failure


def how_to_install(name: str, host: HostSettings) -> str:
    if host.command:
        return f"Upgrade what `{host.command}` runs, or add the host again without --command."
    return f"Run `zerotui host install {name}`."


def failure(name: str, host: HostSettings, status: int | None, errors: str) -> ZerotuiError:
    """Explain why ssh ended before zerotui had answered."""
    lines = [one_line(line).strip().rstrip(".") for line in errors.splitlines() if line.strip()]
    last = lines[-1] if lines else f"ssh ended with status {status}"
    if "IDENTIFICATION HAS CHANGED" in errors:
        return NeedsPersonError(f"Its host key has changed. `{manual_command(host)}` explains what to check.")
    if "Host key verification failed" in errors:
        return NeedsPersonError(
            f"ssh does not know its host key. Run `{manual_command(host)}` once, and check the key."
        )
    if status == SSH_FAILED and re.search("Permission denied \\(|Too many authentication", errors):
        return NeedsPersonError(
            f"{last}. zerotui cannot type a password: give ssh-agent your key with `ssh-add`, "
            f"or the host yours with `ssh-copy-id {shlex.quote(host.destination)}`."
        )
    if status in _NOT_FOUND or (status != SSH_FAILED and re.search("not found|not recognized", last)):
        return NeedsPersonError(f"zerotui was not found there. {how_to_install(name, host)}")
    if status == _NOT_KNOWN and "No such command" in errors:
        return NeedsPersonError(f"Its zerotui is too old for this. {how_to_install(name, host)}")
    return ZerotuiError(f"{last}.")
