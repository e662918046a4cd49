"""An agent needs these narrow grants to look at windows and to scroll panes."""

from zerotui.agents.approvals.permissions import COMMANDS, DESKTOP, Permission, Permissions
from zerotui.errors import RefusedError
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.callers import Caller

READING = Permission(
    "desktop reading", "read desktop windows and bring them to the front", "whatever they show"
)
SCROLLING = Permission("scrolling", "scroll through other panes", "and type nothing in them")
# `zerotui grant` gives and revokes the wider grant, and so the narrow one with it.
_WIDER = {READING: DESKTOP, SCROLLING: COMMANDS}


async def require(
    limits: Permissions, approvals: Approvals, power: Permission, caller: Caller, wish: str
) -> None:
    """Ask for the narrow grant, unless the person has answered for the wider one."""
    wider = approvals.decision(_WIDER[power].topic(caller.agent)) if caller.agent else None
    if wider is None:
        await limits.require_grant(caller, wish, power)
    elif not wider:
        raise RefusedError(f"The person has not let you {power.doing}. Do without.")
