"""These functions turn an error in typing into a message's status, and a status into its sender's error."""

from zerotui.agents.delivery.guarded_input import UnreadInputError
from zerotui.agents.schema import MessageStatus
from zerotui.errors import UnconfirmedError, ZerotuiError


def outcome_of(error: ZerotuiError) -> tuple[MessageStatus, str]:
    """Return the status and reason of a message whose typing ended in this error."""
    if isinstance(error, UnreadInputError):
        return "failed" if error.read_nothing else "unconfirmed", f"its program {error}"
    return "unconfirmed" if isinstance(error, UnconfirmedError) else "failed", str(error).rstrip(".")


def delivery_error(name: str, pane: str, status: str, reason: str) -> ZerotuiError | None:
    """Return the error for a message with this status, or None if all is well so far."""
    if status == "unconfirmed":
        return UnconfirmedError(
            f"The message to {name!r} is unconfirmed: {reason}. It may have arrived, so look with "
            f"`zerotui read {pane}` before you send it again."
        )
    if status in ("queued", "sending", "delivered"):
        return None
    return ZerotuiError(f"The message to {name!r} was not delivered ({status}): {reason}.")
