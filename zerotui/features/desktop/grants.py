"""An agent needs these narrow grants to look at windows and to scroll panes."""

from dataclasses import dataclass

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


@dataclass(eq=False)
class DesktopGrants:
    """This service asks the person before an agent uses the desktop."""

    _permissions: Permissions
    _approvals: Approvals

    def name_of(self, caller: Caller) -> str:
        return self._permissions.name_of(caller)

    async def require(self, permission: Permission, caller: Caller, wish: str) -> None:
        """Ask for a grant, unless the person has answered for a wider one."""
        wider = _WIDER.get(permission)
        answer = self._approvals.decision(wider.topic(caller.agent)) if wider and caller.agent else None
        if answer is None:
            await self._permissions.require_grant(caller, wish, permission)
        elif not answer:
            raise RefusedError(f"The person has not let you {permission.doing}. Do without.")
