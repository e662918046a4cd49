"""These errors are meant for people: each names its cause and remedy, and maps to an exit status."""

SERVER_LEFT = (
    "The server stopped before it had answered. Run the command again, but look before you resend a message: "
    "it may be queued or delivered."
)


class ZerotuiError(Exception):
    """The request failed."""

    status = 1


class UsageError(ZerotuiError):
    """The request is malformed."""

    status = 2


class RefusedError(ZerotuiError):
    """The request is understood, but not allowed now or for this caller."""

    status = 3


class UnconfirmedError(ZerotuiError):
    """A message was sent, but there is no sign that it arrived."""

    status = 4


class TimedOutError(ZerotuiError):
    """The awaited thing did not happen in time."""

    status = 124


class CancelledError(ZerotuiError):
    """Someone stopped the request."""

    status = 130


class UnreadRequestError(ZerotuiError):
    """The server died before it had read the request, so it is safe to try again."""


class CommandFailedError(ZerotuiError):
    """A shell ran the command that it was asked to, which failed. Its status becomes ours."""

    def __init__(self, status: int) -> None:
        super().__init__(f"The command exited with status {status}.")
        self.status = status


def from_status(status: int, message: str) -> ZerotuiError:
    """Rebuild an error that crossed the socket."""
    kinds = {kind.status: kind for kind in (UsageError, RefusedError, UnconfirmedError, TimedOutError)}
    return kinds.get(status, ZerotuiError)(message)
