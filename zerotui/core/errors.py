"""Errors meant for people: each names its cause and remedy, and maps to an exit status."""


class ZerotuiError(Exception):
    """The request failed."""

    status = 1


class UsageError(ZerotuiError):
    """The request is malformed."""

    status = 2


class RefusedError(ZerotuiError):
    """The request is understood, but not allowed now or for this caller."""

    status = 3


class TimedOutError(ZerotuiError):
    """The awaited thing did not happen in time."""

    status = 124


def from_status(status: int, message: str) -> ZerotuiError:
    """Rebuild an error that crossed the socket."""
    kinds = {kind.status: kind for kind in ZerotuiError.__subclasses__()}
    return kinds.get(status, ZerotuiError)(message)
