"""The server has one AI mode, with one conversation and one queue of requests."""

from dataclasses import dataclass

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.assistant import agent_replies, tool_routes
from zerotui.features.assistant.ai_mode.dock_display import DockDisplay
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.conversation_flags import Flags
from zerotui.features.assistant.display import NAME
from zerotui.features.assistant.loop import LoopInput
from zerotui.features.assistant.loop_limits import Bounds
from zerotui.features.assistant.project_config import Project
from zerotui.features.assistant.request_queue import RequestQueue, checked_text
from zerotui.features.assistant.requests import RemoteDevice, Request
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.turn_runner import TurnRunner
from zerotui.llm.model_choice import NamedModel
from zerotui.llm.service import Model
from zerotui.mux.pane import Pane
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import BackgroundService, Services

MAX_WAITING = 20
_SNAPSHOT = 8000  # characters of a pane that a summary is made from, if the model has room


@dataclass(eq=False)
class AiModeRunner(TurnRunner):
    """This runner gives the loop AI mode's bounds and prompts. Its conversation is not stored."""

    _mux: Mux
    _viewers: Viewers

    def pane_of(self, caller: Caller) -> Pane | None:
        """Return the pane that a caller is in, or else the one that its UI has in focus."""
        return self._mux.tree.panes.get(caller.pane or "") or self._viewers.active_pane(caller)

    async def enter_workspace(self, caller: Caller, focus: str | None = None) -> None:
        """Move to where the person is. A broken config.yaml there must not keep it from the panes."""
        tree = self._mux.tree
        pane = tree.panes.get(focus or "") or self.pane_of(caller)
        self.conversation.move_to(caller.path(tree.tab_of(pane).workspace.folder if pane else "."))
        try:
            await self.read_project(caller)
        except ZerotuiError as error:
            self.conversation.project = Project(NamedModel(self.conversation.root), notices=[str(error)])

    def _bounds(self, request: Request, model: Model) -> Bounds:
        return Bounds.in_ai_mode(self.config.settings, model)

    async def _ask(self, context: ToolContext, model: Model, text: str) -> LoopInput:
        return tool_routes.for_request(text, context.list_panes(), await self._kit(context, model, text))


class AiModeQueue(RequestQueue, BackgroundService):
    """This service takes requests for AI mode, and shows its work in the dock."""

    runner: AiModeRunner
    display: DockDisplay

    def __init__(self, services: Services, display: DockDisplay) -> None:
        super().__init__(services.call(AiModeRunner, Conversation()), display)

    @property
    def is_busy(self) -> bool:
        return bool(self._serving or self._waiting)

    async def submit(
        self,
        caller: Caller,
        text: str,
        flags: Flags | None = None,
        *,
        is_spoken: bool = False,
        about: Pane | None = None,
        remote: RemoteDevice | None = None,
    ) -> Request:
        """Queue a request. ``about`` asks for a summary of that pane.

        If it cannot be served, this raises, and says nothing in the dock.
        """
        text = checked_text(text)
        pane = self.runner.pane_of(caller)
        focus = pane.id if pane else None
        if len(self._waiting) >= MAX_WAITING:
            raise RefusedError(
                f"{MAX_WAITING} requests are waiting. Let them finish, or cancel them with Esc."
            )
        request = Request(text, caller, caller, focus, flags or Flags(), is_spoken=is_spoken, remote=remote)
        if about:
            request.snapshot = about.name, agent_replies.last_output(about, _SNAPSHOT)
        self.agent_replies.look_for_relay(request)
        if remote and request.relay and request.relay.is_command:  # as the person, it could approve
            raise RefusedError("Commands can be typed only at the computer. From here, write to an agent.")
        await self.runner.choose_for(request)
        self.display.say("you", request.redact(text), (NAME,))
        self.take(request)
        return request

    def cancel(self) -> bool:
        """Stop the cycle under way and all that wait. Return whether there was one."""
        while self.agent_replies.news:
            self._pass_on(self.agent_replies.news.popleft())
        for request in filter(None, (self._serving, *self._waiting)):
            request.scope.cancel()
        self.agent_replies.changed.fire()
        return self.is_busy

    def start_afresh(self) -> None:
        self.cancel()
        self.agent_replies.forget()
        self.runner.conversation = Conversation()
