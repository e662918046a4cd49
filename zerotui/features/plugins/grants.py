"""This module asks for and checks what a plugin may do. The approval service keeps the answers."""

from collections.abc import Callable
from typing import get_args

from zerotui.agents.approvals.permissions import COMMANDS
from zerotui.errors import RefusedError
from zerotui.features.plugins.schema import GrantState, PluginGrant
from zerotui.features.plugins.store import Plugin
from zerotui.runtime.approvals import Approvals

GRANTS: tuple[PluginGrant, ...] = get_args(PluginGrant)

_ANSWER_SECONDS = 120.0
_PURPOSES: dict[PluginGrant, str] = {
    "microphone": "listen to the microphone, and to what this machine plays",
    "panes": "read every pane, and send messages to agents",
    "shells": "type into shells, and so run any command as you",
}


class PluginGrants:
    """A plugin's grants are what a person has let one installation of it do."""

    def __init__(self, approvals: Approvals, plugin: Plugin) -> None:
        self.name = f"plugin {plugin.id}"
        self.agent = f"{self.name} ({plugin.key})"  # what it is to the panes
        self._approvals = approvals
        self._plugin = plugin

    def _topic(self, grant: PluginGrant) -> str:
        return COMMANDS.topic(self.agent) if grant == "shells" else f"{grant} for {self.agent}"

    def has(self, grant: PluginGrant) -> bool:
        return self.state(grant) == "granted"

    def state(self, grant: PluginGrant) -> GrantState:
        topic = self._topic(grant)
        if (decision := self._approvals.decision(topic)) is None:
            return "asked" if topic in self._approvals.pending else None
        return "granted" if decision else "denied"

    def refusal(self, grant: PluginGrant) -> str:
        remedy = f"`zerotui plugin grant {self._plugin.id} {grant}`"
        return f"This plugin may not {_PURPOSES[grant]}. To let it, run {remedy}."

    async def require(self, grant: PluginGrant, show: Callable[[PluginGrant, str | None], None]) -> None:
        """Raise unless the plugin has this grant, after asking for it if nobody has decided.

        ``show`` is told what the person should do, and then None when the wait is over.
        """
        if self._approvals.decision(self._topic(grant)) is None:
            plugin = self._plugin
            question = (
                f"wants to {_PURPOSES[grant]}\nIt comes from {plugin.source}, and its page can reach the "
                f"network. If you approve, it may do so until `zerotui plugin revoke {plugin.id}`."
            )
            show(grant, f"This plugin wants to {_PURPOSES[grant]}. Answer in zerotui's inbox.")
            try:
                await self._approvals.ask(self._topic(grant), None, self.name, question, _ANSWER_SECONDS)
            finally:
                show(grant, None)
        if self.state(grant) == "asked":
            raise RefusedError("This needs your grant. Approve it in zerotui's inbox, and try again.")
        if not self.has(grant):
            raise RefusedError(self.refusal(grant))

    async def decide(self, grant: PluginGrant, is_granted: bool) -> None:
        await self._approvals.decide(self._topic(grant), is_granted)

    def withdraw_requests(self) -> None:
        for grant in GRANTS:
            self._approvals.withdraw(self._topic(grant))
