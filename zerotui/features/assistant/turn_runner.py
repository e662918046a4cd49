"""A turn runner gives each cycle of the loop its model, bounds, tools and prompt."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.config.config_file import Config
from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.assistant import history, project_config, request_snapshot, tool_routes
from zerotui.features.assistant.agent_replies import AgentReplies
from zerotui.features.assistant.consent import RiskLevel
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.conversation_flags import Flags
from zerotui.features.assistant.direct_ask_parser import Relay
from zerotui.features.assistant.display import Display
from zerotui.features.assistant.loop import CycleOutcome, LoopInput, ToolLoop
from zerotui.features.assistant.loop_limits import Bounds, StopReason
from zerotui.features.assistant.prompt_evolution import PromptEvolution
from zerotui.features.assistant.requests import PaneNews, Request
from zerotui.features.assistant.settings import CoderSettings
from zerotui.features.assistant.tool_families import ToolKit, wording
from zerotui.features.assistant.toolbox import Tool
from zerotui.features.assistant.tools import lessons, operations, pane_tools, photos, secret_guard, tool_sets
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.extensions import Extensions
from zerotui.features.assistant.trust_questions import TrustQuestions
from zerotui.features.memory.settings import MemorySettings
from zerotui.llm.dotenv_file import IgnoredConfig, UntrustedError
from zerotui.llm.model_choice import NO_MODEL, ModelChoice, NamedModel
from zerotui.llm.service import Model, ModelService
from zerotui.platform.paths import Paths
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import Services
from zerotui.runtime.store import Store
from zerotui.text.redaction import redact
from zerotui.text.strings import abridge, quoted

REMINDER_LENGTH = 400  # characters of the request that a woken cycle is shown again
_FENCE = 300  # characters of a result that are kept for what surrounds a pane's or file's text


@dataclass(eq=False)
class TurnRunner(ABC):
    """A turn runner runs one conversation's cycles on the one loop. AI mode and the coder each extend it."""

    conversation: Conversation
    services: Services  # for the tools and slash commands that it calls
    config: Config
    _paths: Paths
    _store: Store
    _models: ModelService
    _trust_questions: TrustQuestions

    def __post_init__(self) -> None:
        self.agent_replies = self.services.call(AgentReplies)
        self.extensions = self.services.call(Extensions, tool_sets.NAMES)
        self._told: set[str] = set()
        self._cut: set[str] = set()
        self._ignored_for_model: Sequence[IgnoredConfig] = ()

    # What a mode decides

    @abstractmethod
    def _bounds(self, request: Request, model: Model) -> Bounds: ...

    @abstractmethod
    async def _ask(self, context: ToolContext, model: Model, text: str) -> LoopInput:
        """Return what the loop is asked, for a cycle that has the workspace's tools."""

    async def enter_workspace(self, caller: Caller, focus: str | None = None) -> None:  # noqa: B027
        """Get ready for a request, in a mode that follows the person from workspace to workspace."""

    def _project_model(self) -> NamedModel | None:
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
        level = "low" if caller.agent else self.config.of(CoderSettings).unasked_risk
        return RiskLevel[level.upper()]

    # The project, the model and the tools

    async def read_project(self, person: Caller, config: str | None = None) -> None:
        """Read the workspace's files anew, as for each turn, so that an edit takes effect."""
        await self._trust_questions.settle()
        await self.config.reload()
        load = partial(project_config.load, self.conversation.root, config, person, self.config.settings)
        self.conversation.project = await trio.to_thread.run_sync(load, self._paths.config_folder)
        await self._trust_questions.ask(person, self.conversation.project.ignored)

    async def choose(self, person: Caller, flags: Flags) -> ModelChoice:
        """Choose the model, and ask about any untrusted folder that would have had a say."""
        await self._trust_questions.settle()
        self._ignored_for_model = ()
        name = "echo" if flags.provider == "echo" else flags.model
        try:
            choice = await self._models.choose(person, name, flags.base_url, self._project_model())
        except UntrustedError as error:
            await self._trust_questions.ask(person, error.ignored)
            raise
        self._ignored_for_model = choice.ignored
        await self._trust_questions.ask(person, choice.ignored)
        if flags.provider not in (None, choice.provider):
            remedy = "--base-url and --model" if flags.provider == "openai" else "--model with a GGUF file"
            raise UsageError(f"{choice.label} is {choice.provider}'s, not {flags.provider}'s. Give {remedy}.")
        return choice

    async def choose_for(self, request: Request) -> None:
        """Give a request its model. A plain ask, and a plain request about photos, can do without."""
        try:
            request.choice = await self.choose(request.person, request.flags)
        except ZerotuiError:
            if not (request.relay or photos.parse(request.text, self.conversation.last_answer)):
                raise

    async def load_extensions(self, person: Caller) -> None:
        await self.extensions.load(self.conversation, person.environment)

    @property
    def _ignored(self) -> list[IgnoredConfig]:
        return [*self.conversation.project.ignored, *self._ignored_for_model]

    @property
    def problems(self) -> list[str]:
        ignored = (each.notice for each in self._ignored)
        return [*ignored, *self.conversation.project.notices, *self.extensions.problems]

    def new_problems(self) -> list[str]:
        """Return the problems not told yet. A person who declined to trust a folder is not reminded."""
        declined = {each.notice for each in self._ignored if self._trust_questions.is_declined(each.folder)}
        known = self._told | declined
        self._told = set(self.problems)
        return [each for each in self.problems if each not in known]

    def tools(self, route: str | None = None) -> list[Tool]:
        return tool_sets.for_route(route, self.config.settings, self.extensions.tools)

    async def persona(self) -> str:
        """Return the part of the system prompt that config.yaml and /evolve can replace."""
        evolved = await PromptEvolution(self._store, self.conversation.root).active()
        return evolved or self.conversation.project.config.agent.system_prompt.strip() or wording("persona")

    def is_smart(self, flags: Flags) -> bool:
        return self.config.of(CoderSettings).smart if flags.smart is None else flags.smart

    def streams(self, flags: Flags) -> bool:
        return self.conversation.project.config.agent.stream if flags.streams is None else flags.streams

    # A cycle

    async def serve(self, request: Request, listener: Display, news: PaneNews | None) -> None:
        """Run the cycle for a request, or for news that follows from it, and keep its outcome up to date."""
        conversation = self.conversation
        if not news:
            await conversation.begin_turn(request.redact(request.text))
            if request.relay:
                return await self._relay(request, request.relay)
            await self.enter_workspace(request.caller, request.focus)
            if not request.caller.agent:
                conversation.note_sites(request.text)
            if found := photos.parse(request.text, conversation.last_answer):
                return await photos.without_a_model(self._context(request, 0), *found)
        try:
            await self._run_loop(request, listener, news)
        except ZerotuiError as error:
            request.outcome = CycleOutcome(StopReason.PROVIDER_ERROR, str(error))

    async def _relay(self, request: Request, relay: Relay) -> None:
        request.display.acting(f"send {', '.join(entry.label for entry in relay.targets)}")
        results = [await self.agent_replies.pass_on(request, entry, relay.text) for entry in relay.targets]
        reason = StopReason.FINAL if all(is_sent for is_sent, _ in results) else StopReason.FAILED
        request.outcome = CycleOutcome(reason, "\n".join(line for _, line in results), is_relay=True)
        # Remembered as the calls that a model would have made, or it would learn to claim without calling.
        said, text = (request.redact(abridge(each, REMINDER_LENGTH)) for each in (request.text, relay.text))
        calls = []
        for entry, (is_sent, line) in zip(relay.targets, results, strict=True):
            result = pane_tools.SENT if is_sent else request.redact(line)
            calls += history.tool_exchange("send", {"pane": entry.label, "text": text}, result)
        self.conversation.history.add(history.said_and_answered(said, "I have passed it on.", calls))

    def _context(self, request: Request, room: int, news: PaneNews | None = None) -> ToolContext:
        context = self.services.call(ToolContext, self.conversation, self.agent_replies, request, news, room)
        if not news:  # a pane's words have none of the person's permissions
            context.consent.unasked_level = self.unasked(request.caller, yes=request.flags.yes)
            context.consent.unasked_kinds = self.conversation.grants.kinds
            if request.flags.yes:  # no setting lets it type unasked
                context.pane_consent.unasked_level = RiskLevel.HIGH
        return context

    async def _run_loop(self, request: Request, listener: Display, news: PaneNews | None) -> None:
        if request.choice is None:
            raise ZerotuiError(NO_MODEL)
        request.display.thinking("")
        model = request.model or await self._models.open(request.choice, self.conversation.root)
        bounds = self._bounds(request, model)
        context = self._context(request, bounds.room - _FENCE, news)
        toolbox = tool_sets.ReportingToolbox(context, self.services)
        loop = ToolLoop(model, toolbox, self.conversation.history, bounds, listener)
        request.outcome = loop.outcome
        if self.conversation.is_kept:
            model.before_request = partial(request_snapshot.write, context, bounds, loop)
        ask = await self._choose_ask(context, model)
        if self.config.of(MemorySettings).memory and not (news or request.snapshot or request.is_trial):
            from zerotui.features.assistant import memory_hooks  # it loads memory

            async with self.services.call(memory_hooks.around, context, self._is_recorded()) as recalled:
                await loop.run(ask, recalled)
        else:
            await loop.run(ask)
        if left_out := context.panes_left_out():
            request.note(f"Nothing was sent to {', '.join(left_out)}.")

    async def _choose_ask(self, context: ToolContext, model: Model) -> LoopInput:
        request = context.request
        if request.snapshot:
            name, screen = request.snapshot
            request.note(f"read {name}")
            shown = secret_guard.hide(context, screen)[-context.room :]
            return tool_routes.for_summary(request.text, name, shown)
        text = _wake_up(context.news, context.room) if context.news else request.text
        if context.news and not self._works_on_news(model):
            return tool_routes.for_news(text, context.list_panes())
        if not model.has_native_calls and tool_sets.is_about_desktop(text, context.list_panes()):
            return tool_routes.on_desktop(text)
        await self.load_extensions(request.person)
        for problem in self.new_problems():
            request.note(problem)
        return await self._ask(context, model, text)

    async def _instructions(self, context: ToolContext) -> str:
        """Return the text of the workspace's AGENTS.md and its like."""
        note = context.request.note
        with suppress(ZerotuiError, OSError):
            names = {name.lower() for name in await trio.to_thread.run_sync(os.listdir, context.root)}
            if any(name in names for name in operations.INSTRUCTION_FILES):  # or no worker need start
                text, cut = await context.look(operations.READ_INSTRUCTIONS, "", context.room // 2)
                for name in sorted(set(cut) - self._cut):
                    note(f"{name} is long, so the model gets only its start unless it reads on.")
                self._cut = set(cut)
                return text
        return ""

    async def _kit(self, context: ToolContext, model: Model, text: str, route: str | None = None) -> ToolKit:
        tools = [*self.tools(route), *tool_sets.for_desktop(text, context.environment, model)]
        if not model.has_native_calls or context.request.is_trial:  # a small model would propose everything
            tools = [tool for tool in tools if tool is not lessons.remember]
        instructions = await self._instructions(context)
        pins = "".join(f"\n- {each}" for each in self.conversation.pins)
        parts = await self.persona(), wording("work"), instructions, pins and f"The user has pinned:{pins}"
        system = model.choice.redact("\n\n".join(filter(None, parts)))
        return tool_sets.work_kit(system, tools, is_native=model.has_native_calls)


def _wake_up(news: PaneNews, room: int) -> str:
    return (
        f"{news.name} has answered.\n{quoted(news.name, abridge(redact(news.text), room))}\n"
        f"I had asked: {abridge(news.origin.text, REMINDER_LENGTH)}\n"
        "Tell me what it says, unless I asked for more."
    )
