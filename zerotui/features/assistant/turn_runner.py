"""A turn runner gives each cycle of the loop its model, bounds, tools and prompt."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import trio

from zerotui.errors import ZerotuiError
from zerotui.features.assistant import project_config, request_snapshot, tool_routes
from zerotui.features.assistant.consent import Allowance, Consent, DeclinedError, RiskLevel
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.display import Display
from zerotui.features.assistant.flags import Flags
from zerotui.features.assistant.guards import Bounds, StopReason
from zerotui.features.assistant.history import tool_exchange
from zerotui.features.assistant.loop import CycleOutcome, LoopInput, LoopListener, ToolLoop
from zerotui.features.assistant.office import Office
from zerotui.features.assistant.pane_list import PaneEntry
from zerotui.features.assistant.peers import Peers
from zerotui.features.assistant.prompt_evolution import PromptEvolution
from zerotui.features.assistant.requests import PaneNews, Request
from zerotui.features.assistant.settings import CoderSettings
from zerotui.features.assistant.tool_families import ToolKit, wording
from zerotui.features.assistant.toolbox import Tool
from zerotui.features.assistant.tools import pane_tools, photos, secret_guard, tool_sets
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.extensions import Extensions
from zerotui.features.assistant.tools.lessons import remember
from zerotui.features.assistant.tools.operations import INSTRUCTION_FILES, READ_INSTRUCTIONS
from zerotui.features.memory.settings import MemorySettings
from zerotui.llm.chat_types import PromptMessage
from zerotui.llm.dotenv_file import IgnoredConfig, UntrustedError
from zerotui.llm.model_choice import NO_MODEL, ModelChoice, ProjectModel
from zerotui.llm.service import Model
from zerotui.runtime.callers import Caller
from zerotui.text.redaction import redact
from zerotui.text.strings import abridge, quoted

REMINDER_LENGTH = 400  # characters of the request that a woken cycle is shown again
_FENCE = 300  # characters of a result that are kept for what surrounds a pane's or file's text


class TurnRunner(ABC):
    """A turn runner runs one conversation's cycles on the one loop. AI mode and the coder each extend it."""

    def __init__(self, office: Office, conversation: Conversation) -> None:
        self.office = office
        self.conversation = conversation
        self.extensions = Extensions(office)
        self._told: set[str] = set()
        self._cut: set[str] = set()
        self._ignored_for_model: Sequence[IgnoredConfig] = ()

    # What a mode decides

    @abstractmethod
    def _bounds(self, request: Request, model: Model) -> Bounds: ...

    @abstractmethod
    async def _ask(
        self, context: ToolContext, model: Model, text: str, entries: list[PaneEntry]
    ) -> LoopInput:
        """Return what the loop is asked, for a cycle that has the workspace's tools."""

    async def enter_workspace(self, caller: Caller, focus: str | None = None) -> None:  # noqa: B027
        """Get ready for a request, in a mode that follows the person from workspace to workspace."""

    def _project_model(self) -> ProjectModel | None:
        """Return the model that the workspace's config.yaml names, if the mode obeys that."""
        return None

    def _works_on_news(self, model: Model) -> bool:
        """Tell whether a cycle that news begins has the workspace's tools too."""
        return False

    def _is_recorded(self) -> bool:
        """Tell whether memory records the turns."""
        return True

    def unasked(self, caller: Caller, *, yes: bool) -> RiskLevel:
        """Return the highest risk that needs no answer. A person's settings never count for an agent."""
        if yes:
            return RiskLevel.HIGH
        return (
            RiskLevel.LOW
            if caller.agent
            else RiskLevel[self.office.config.of(CoderSettings).unasked_risk.upper()]
        )

    # The project, the model and the tools

    async def read_project(self, person: Caller, config: str | None = None) -> None:
        """Read the workspace's files anew, as for each turn, so that an edit takes effect."""
        await self.office.trust_questions.settle()
        await self.office.config.reload()
        load = partial(
            project_config.load, self.conversation.root, config, person, self.office.config.settings
        )
        self.conversation.project = await trio.to_thread.run_sync(load, self.office.mux.paths.config_folder)
        await self.office.trust_questions.ask(person, self.conversation.project.ignored)

    async def choose(self, person: Caller, model: str | None, base_url: str | None) -> ModelChoice:
        """Choose the model, and ask about any untrusted folder that would have had a say."""
        questions = self.office.trust_questions
        await questions.settle()
        self._ignored_for_model = ()
        try:
            choice = await self.office.models.choose(person, model, base_url, self._project_model())
        except UntrustedError as error:
            await questions.ask(person, error.ignored)
            raise
        self._ignored_for_model = choice.ignored
        await questions.ask(person, choice.ignored)
        return choice

    async def load_extensions(self, person: Caller) -> None:
        taken = [tool.name for tool in (*tool_sets.ALL, *pane_tools.TOOLS)]
        await self.extensions.load(
            self.conversation.root, self.conversation.project, person.environment, taken
        )

    @property
    def _ignored(self) -> list[IgnoredConfig]:
        return [*self.conversation.project.ignored, *self._ignored_for_model]

    @property
    def problems(self) -> list[str]:
        ignored = (each.notice for each in self._ignored)
        return [*ignored, *self.conversation.project.notices, *self.extensions.problems]

    def new_problems(self) -> list[str]:
        """Return the problems not told yet. A person who declined to trust a folder is not reminded."""
        is_declined = self.office.trust_questions.is_declined
        declined = {each.notice for each in self._ignored if is_declined(each.folder)}
        known = self._told | declined
        self._told = set(self.problems)
        return [each for each in self.problems if each not in known]

    def tools(self, route: str | None = None) -> list[Tool]:
        return tool_sets.for_route(route, self.office.config.settings, self.extensions.tools)

    async def persona(self) -> str:
        """Return the part of the system prompt that config.yaml and /evolve can replace."""
        evolved = await PromptEvolution(self.office.store, self.conversation.root).active()
        return evolved or self.conversation.project.config.agent.system_prompt.strip() or wording("persona")

    def is_smart(self, flags: Flags) -> bool:
        return self.office.config.of(CoderSettings).smart if flags.smart is None else flags.smart

    def streams(self, flags: Flags) -> bool:
        return self.conversation.project.config.agent.stream if flags.streams is None else flags.streams

    # A cycle

    def _context(
        self, peers: Peers, display: Display, request: Request, room: int, news: PaneNews | None = None
    ) -> ToolContext:
        grants = self.conversation.grants
        if news:  # a pane's words have none of the person's permissions
            in_workspace = in_panes = Allowance()
        else:
            in_workspace = Allowance(self.unasked(request.caller, yes=request.yes), grants.kinds)
            in_panes = Allowance(
                RiskLevel.HIGH if request.yes else RiskLevel.LOW
            )  # no setting lets it type unasked
        consent = Consent(self.office, request, display, grants, in_workspace)
        pane_consent = Consent(self.office, request, display, grants, in_panes)
        return ToolContext(
            self.office, self.conversation, peers, request, news, display, consent, pane_consent, room
        )

    async def run_cycle(
        self,
        peers: Peers,
        display: Display,
        onlooker: LoopListener,
        request: Request,
        outcomes: list[CycleOutcome],
        news: PaneNews | None = None,
    ) -> None:
        """Run the loop for a request, or for news that follows from it, and add the outcome to the list."""
        if request.choice is None:
            raise ZerotuiError(NO_MODEL)
        display.thinking("")
        model = request.model or await self.office.models.open(request.choice, self.conversation.root)
        bounds = self._bounds(request, model)
        context = self._context(peers, display, request, bounds.room - _FENCE, news)
        loop = ToolLoop(
            model, tool_sets.ReportingToolbox(context), self.conversation.history, bounds, onlooker
        )
        outcomes.append(loop.outcome)
        if self.conversation.is_kept:
            model.before_request = partial(request_snapshot.write, context, bounds, loop)
        ask = await self._choose_ask(context, model)
        if self.office.config.of(MemorySettings).memory and not (
            news or request.snapshot or request.is_trial
        ):
            from zerotui.features.assistant import memory_hooks  # it loads memory

            async with memory_hooks.around(
                context, loop.outcome, is_recorded=self._is_recorded()
            ) as recalled:
                await loop.run(ask, recalled)
        else:
            await loop.run(ask)
        if left_out := context.panes_left_out():
            context.note(f"Nothing was sent to {', '.join(left_out)}.")

    async def _choose_ask(self, context: ToolContext, model: Model) -> LoopInput:
        request = context.request
        if request.snapshot:
            name, screen = request.snapshot
            context.note(f"read {name}")
            return tool_routes.for_summary(
                request.text, name, secret_guard.hide(context, screen)[-context.room :]
            )
        text = _wake_up(context.news, context.room) if context.news else request.text
        if context.news and not self._works_on_news(model):
            return tool_routes.for_news(text, context.list_panes())
        if not model.has_native_calls and tool_sets.is_about_desktop(text, context.list_panes()):
            return tool_routes.on_desktop(text, tool_sets.on_desktop())
        await self.load_extensions(request.person)
        for problem in self.new_problems():
            context.note(problem)
        return await self._ask(context, model, text, context.list_panes())

    async def _instructions(self, context: ToolContext) -> str:
        """Return the text of the workspace's AGENTS.md and its like."""
        with suppress(ZerotuiError):
            if await trio.to_thread.run_sync(tool_sets.has_any, context.root, INSTRUCTION_FILES):
                text, cut = await context.look(READ_INSTRUCTIONS, "", context.room // 2)
                for name in sorted(set(cut) - self._cut):
                    context.note(f"{name} is long, so the model gets only its start unless it reads on.")
                self._cut = set(cut)
                return text
        return ""

    async def _kit(self, context: ToolContext, model: Model, text: str, route: str | None = None) -> ToolKit:
        tools = [*self.tools(route), *tool_sets.for_desktop(text, context.environment, model)]
        if not model.has_native_calls or context.request.is_trial:  # a small model would propose everything
            tools = [tool for tool in tools if tool is not remember]
        instructions = await self._instructions(context)
        pins = "".join(f"\n- {each}" for each in self.conversation.pins)
        parts = await self.persona(), wording("work"), instructions, pins and f"The user has pinned:{pins}"
        system = model.choice.redact("\n\n".join(filter(None, parts)))
        return tool_sets.work_kit(system, tools, is_native=model.has_native_calls)

    async def organise_photos(
        self, folder: str, deduplicate: bool, peers: Peers, display: Display, request: Request
    ) -> CycleOutcome:
        """Organise photos with no model. It is remembered as the call that one would have made."""
        services: dict[type, object] = {ToolContext: self._context(peers, display, request, 0)}
        arguments = {"path": folder or ".", "deduplicate": deduplicate}
        try:
            outcome = CycleOutcome(StopReason.FINAL, await photos.organise_photos.run(services, arguments))
        except DeclinedError:
            outcome = CycleOutcome(StopReason.REFUSED, "The photos stay as they are.")
        except ZerotuiError as error:
            if isinstance(error, photos.NoPhotosError) and not folder:
                outcome = CycleOutcome(StopReason.QUESTION, photos.WHICH_FOLDER)
            else:
                outcome = CycleOutcome(StopReason.FAILED, str(error))
        exchange = tool_exchange(photos.organise_photos.name, arguments, outcome.text)
        cycle = [PromptMessage("user", request.text), *exchange, PromptMessage("assistant", outcome.text)]
        self.conversation.history.add(cycle)
        return outcome


def _wake_up(news: PaneNews, room: int) -> str:
    return (
        f"{news.name} has answered.\n{quoted(news.name, abridge(redact(news.text), room))}\n"
        f"I had asked: {abridge(news.origin.text, REMINDER_LENGTH)}\n"
        "Tell me what it says, unless I asked for more."
    )
