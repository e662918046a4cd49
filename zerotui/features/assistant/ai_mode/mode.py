"""AI mode is the assistant in the dock. It attends to the panes first, and works where the person is."""

from zerotui.errors import ZerotuiError
from zerotui.features.assistant import tool_routes
from zerotui.features.assistant.guards import Bounds
from zerotui.features.assistant.loop import LoopInput
from zerotui.features.assistant.office import Office
from zerotui.features.assistant.pane_list import PaneEntry
from zerotui.features.assistant.project_config import Project
from zerotui.features.assistant.requests import Request
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.turn_runner import TurnRunner
from zerotui.llm.model_choice import ProjectModel
from zerotui.llm.service import Model
from zerotui.mux.pane import Pane
from zerotui.runtime.callers import Caller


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
        return tool_routes.for_request(text, entries, await self._kit(context, model, text))
