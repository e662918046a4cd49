"""AI mode is the assistant in the dock. It attends to the panes first, and works where the person is."""

from zerotui.assistant import routes
from zerotui.assistant.directory import PaneEntry
from zerotui.assistant.guards import Bounds
from zerotui.assistant.loop import LoopInput
from zerotui.assistant.office import Office
from zerotui.assistant.requests import Request
from zerotui.assistant.talks.project import Project
from zerotui.assistant.thinker import TurnRunner
from zerotui.assistant.tool_context import ToolContext
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.llm.choosing import ProjectModel
from zerotui.llm.service import Model
from zerotui.mux.pane import Pane


def pane_of(office: Office, caller: Caller) -> Pane | None:
    """Return the pane that a caller is in, or else the one that its UI has in focus."""
    return office.mux.tree.panes.get(caller.pane or "") or office.viewers.active_pane(caller)


class AiMode(TurnRunner):
    """This runner gives the loop AI mode's bounds and prompts. Its conversation is not stored."""

    async def enter_workspace(self, caller: Caller, focus: str | None = None) -> None:
        """Move to where the person is. A broken config.yaml there must not keep it from the panes."""
        tree = self.office.mux.tree
        pane = tree.panes.get(focus or "") or pane_of(self.office, caller)
        self.conversation.move_to(caller.path(tree.tab_of(pane).workspace.folder if pane else "."))
        try:
            await self.read_project(caller)
        except ZerotuiError as error:
            self.conversation.project = Project(ProjectModel(self.conversation.root), notices=[str(error)])

    def _bounds(self, request: Request, model: Model) -> Bounds:
        return Bounds.in_ai_mode(self.office.config.settings, model)

    async def _ask(
        self, context: ToolContext, model: Model, text: str, entries: list[PaneEntry]
    ) -> LoopInput:
        return routes.for_request(text, entries, await self._kit(context, model, text))
