"""Setting up one cycle of AI mode or the coding agent: its model, bounds, tools and prompt."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import trio

from zerotui.assistant import directory, pane_tools, routes
from zerotui.assistant.consent import Consent, DeclinedError, Level
from zerotui.assistant.desk import Desk
from zerotui.assistant.directory import Entry
from zerotui.assistant.families import Kit, wording
from zerotui.assistant.guards import Bounds, Stop
from zerotui.assistant.history import Cycle, call_id
from zerotui.assistant.loop import Ask, Loop, Onlooker, Outcome
from zerotui.assistant.office import Office
from zerotui.assistant.peers import Peers
from zerotui.assistant.requests import News, Request
from zerotui.assistant.showing import Unseen
from zerotui.assistant.smart import Smart, in_prose, with_steps
from zerotui.assistant.talks import project, snapshot
from zerotui.assistant.talks.conversation import Conversation
from zerotui.assistant.talks.evolving import Evolution
from zerotui.assistant.talks.flags import Flags
from zerotui.assistant.toolbox import Tool
from zerotui.assistant.tools import kits, photos, secrecy
from zerotui.assistant.tools.bench import Bench
from zerotui.assistant.tools.extensions import Extensions
from zerotui.assistant.tools.lessons import remember
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.redaction import redact
from zerotui.core.text import abridge, quoted
from zerotui.llm.chat import Call, Message
from zerotui.llm.choosing import NO_MODEL, Choice
from zerotui.llm.dotenv_file import Ignored, UntrustedError
from zerotui.llm.grammar import to_json
from zerotui.llm.service import Model

REMINDER = 400  # characters of the request that a woken cycle is shown again
_FENCE = 300  # characters of a result that are kept for what surrounds a pane's or file's text
_INSTRUCTIONS = ["agents.md", "zzm.md"]


class Thinker:
    def __init__(self, office: Office, conversation: Conversation, *, is_coder: bool) -> None:
        self.office = office
        self.conversation = conversation
        self.is_coder = is_coder  # or else it is AI mode, which attends to panes first
        self.extensions = Extensions(office)
        self._told: set[str] = set()
        self._cut: set[str] = set()
        self._ignored_for_model: Sequence[Ignored] = ()

    async def read_project(self, person: Caller, config: str | None = None) -> None:
        """Anew for each turn, so that an edit takes effect."""
        await self.office.trust_questions.settle()
        await self.office.config.reload()
        self.conversation.project = await trio.to_thread.run_sync(
            project.load,
            self.conversation.root,
            config,
            person,
            self.office.config.settings,
            self.office.mux.paths.config_folder,
        )
        await self.office.trust_questions.ask(person, self.conversation.project.ignored)

    async def choose(self, person: Caller, model: str | None, base_url: str | None) -> Choice:
        """Choose the model, and ask about any untrusted folder that would have had a say."""
        questions = self.office.trust_questions
        await questions.settle()
        self._ignored_for_model = ()
        named = self.conversation.project.named if self.is_coder else None
        try:
            choice = await self.office.models.choose(person, model, base_url, named)
        except UntrustedError as error:
            await questions.ask(person, error.ignored)
            raise
        self._ignored_for_model = choice.ignored
        await questions.ask(person, choice.ignored)
        return choice

    async def load_extensions(self, person: Caller) -> None:
        own, taken = self.conversation.project, [tool.name for tool in (*kits.ALL, *pane_tools.TOOLS)]
        await self.extensions.load(
            self.conversation.root,
            own.tool_folders,
            own.plugin_config,
            person.environment,
            taken,
            is_trusted=own.is_trusted,
        )

    @property
    def _ignored(self) -> list[Ignored]:
        return [*self.conversation.project.ignored, *self._ignored_for_model]

    @property
    def problems(self) -> list[str]:
        ignored = (each.notice for each in self._ignored)
        return [*ignored, *self.conversation.project.notices, *self.extensions.problems]

    def new_problems(self) -> list[str]:
        """Those not told yet. A person who has declined to trust a folder is not reminded of it."""
        is_declined = self.office.trust_questions.is_declined
        declined = {each.notice for each in self._ignored if is_declined(each.folder)}
        known, self._told = self._told | declined, set(self.problems)
        return [each for each in self.problems if each not in known]

    def tools(self, route: str | None = None) -> list[Tool]:
        return kits.for_route(route, self.office.config.settings, self.extensions.tools)

    async def persona(self) -> str:
        """The part of the system prompt that config.yaml and /evolve can replace."""
        evolved = await Evolution(self.office.store, self.conversation.root).active()
        return evolved or self.conversation.project.wishes.agent.system_prompt.strip() or wording("persona")

    def is_smart(self, flags: Flags) -> bool:
        return self.office.config.settings.smart if flags.smart is None else flags.smart

    def streams(self, flags: Flags) -> bool:
        return self.conversation.project.wishes.agent.stream if flags.streams is None else flags.streams

    def unasked(self, caller: Caller, *, yes: bool) -> Level:
        """What an agent asks never has a person's standing permissions."""
        if yes or (self.is_coder and self.conversation.project.auto_approves and not caller.agent):
            return Level.HIGH
        return Level.LOW if caller.agent else Level[self.office.config.settings.unasked_risk.upper()]

    def _bench(self, request: Request, display: Unseen, room: int, *, is_woken: bool) -> Bench:
        unasked = self.unasked(request.caller, yes=request.yes)
        consent = Consent(self.office, request, display, self.conversation.leave, unasked, is_woken=is_woken)
        return Bench(
            self.office, self.conversation, request, display, consent, request.person.environment, room
        )

    def _bounds(self, request: Request, model: Model) -> Bounds:
        settings, wishes, flags = self.office.config.settings, self.conversation.project.wishes, request.flags
        if not self.is_coder:
            return Bounds.in_ai_mode(settings, model)
        context = model.context or wishes.memory.max_context_tokens or settings.coder_context
        temperature = wishes.model.temperature if flags.temperature is None else flags.temperature
        self.conversation.history.keep_recent = wishes.memory.compression_keep_recent
        return Bounds(
            flags.max_steps or wishes.agent.max_tool_iterations or settings.coder_steps,
            "--max-steps",
            context,
            min(wishes.model.max_tokens or settings.coder_reply_tokens, context // 4),
            model.room if model.context else min(context * 3 // 4, 64_000),
            temperature=temperature or 0,
            streams=self.streams(flags),
        )

    async def think(
        self,
        peers: Peers,
        display: Unseen,
        onlooker: Onlooker,
        request: Request,
        outcomes: list[Outcome],
        news: News | None = None,
    ) -> None:
        if request.choice is None:
            raise ZerotuiError(NO_MODEL)
        office, conversation, is_woken = self.office, self.conversation, news is not None
        display.thinking("")
        model = request.model or await office.models.open(request.choice, conversation.root)
        bounds = self._bounds(request, model)
        bench = self._bench(request, display, bounds.room - _FENCE, is_woken=is_woken)
        desk = Desk(office, peers, display, request, conversation.leave, bench.room, is_woken=is_woken)
        toolbox = kits.Reporting(bench, {Desk: desk}, lambda: [entry.label for entry in desk.look_around()])
        loop = Loop(model, toolbox, conversation.history, bounds, onlooker)
        outcomes.append(loop.outcome)
        if conversation.is_kept:
            model.before_request = partial(
                snapshot.write, office.mux.paths.sessions, conversation, request, bounds, loop
            )
        if request.snapshot:
            name, screen = request.snapshot
            desk.note(f"read {name}")
            ask = routes.for_summary(request.text, name, secrecy.hide(bench, screen)[-bench.room :])
        elif news and not (self.is_coder and model.has_native_calls):
            ask = routes.for_news(_wake_up(news, bench.room), desk.look_around())
        elif not model.has_native_calls and kits.is_about_desktop(request.text, desk.look_around()):
            ask = routes.on_desktop(request.text, kits.on_desktop())
        else:
            await self.load_extensions(request.person)
            for problem in self.new_problems():
                bench.report("note", problem)
            text = _wake_up(news, bench.room) if news else request.text
            ask = await (self._for_coder if self.is_coder else self._for_ai_mode)(
                bench, model, text, desk.look_around()
            )
        if office.memory.is_on and not (is_woken or request.snapshot or request.is_trial):
            from zerotui.assistant import remembering  # it loads memory

            async with remembering.around(bench, loop.outcome, is_coder=self.is_coder) as recalled:
                await loop.run(ask, recalled)
        else:
            await loop.run(ask)
        if left_out := desk.left_out():
            desk.note(f"Nothing was sent to {', '.join(left_out)}.")

    async def _kit(self, bench: Bench, model: Model, tools: Sequence[Tool]) -> Kit:
        instructions = ""
        with suppress(ZerotuiError):
            if await trio.to_thread.run_sync(kits.has_any, bench.root, _INSTRUCTIONS):
                instructions, cut = await bench.look(
                    "instructions", names=_INSTRUCTIONS, room=bench.room // 2
                )
                for name in sorted(set(cut) - self._cut):
                    bench.report(
                        "note", f"{name} is long, so the model gets only its start unless it reads on."
                    )
                self._cut = set(cut)
        if not model.has_native_calls or bench.request.is_trial:  # a small model would propose everything
            tools = [tool for tool in tools if tool is not remember]
        pins = "".join(f"\n- {each}" for each in self.conversation.pins)
        parts = await self.persona(), wording("work"), instructions, pins and f"The user has pinned:{pins}"
        return kits.work(
            model.choice.redact("\n\n".join(filter(None, parts))), tools, is_native=model.has_native_calls
        )

    async def _for_ai_mode(self, bench: Bench, model: Model, text: str, entries: list[Entry]) -> Ask:
        tools = [*self.tools(), *kits.for_desktop(text, bench.environment, model)]
        return routes.for_request(text, entries, await self._kit(bench, model, tools))

    async def _for_coder(self, bench: Bench, model: Model, text: str, entries: list[Entry]) -> Ask:
        route, design = None, ""
        is_named = bool(directory.named_in(text, entries))
        smart = Smart(bench, model) if self.is_smart(bench.request.flags) else None
        if smart:
            bench.doubt = smart.doubt
            route = None if is_named else await smart.route(text)
            design = await smart.design(text) if route in (None, "work_in_workspace") else ""

        async def review(outcome: Outcome, cycle: Cycle) -> None:
            if outcome.reason is Stop.MAX_STEPS:
                with suppress(ZerotuiError):
                    summary = await in_prose(model, "wrap_up", with_steps(cycle), Unseen())
                    outcome.text = f"{outcome.text}\n\n{summary}".strip()
            elif smart and outcome.reason is Stop.FINAL:
                await smart.second_opinion(outcome, cycle)

        kit = await self._kit(
            bench, model, [*self.tools(route), *kits.for_desktop(text, bench.environment, model)]
        )
        has_panes = is_named or (model.has_native_calls and not route)
        return replace(routes.for_work(text, entries if has_panes else [], kit, design), review=review)

    async def organise_photos(
        self, folder: str, deduplicate: bool, display: Unseen, request: Request, outcomes: list[Outcome]
    ) -> None:
        """With no model. It is remembered as the call that one would have made."""
        bench = self._bench(request, display, 0, is_woken=False)
        arguments = {"path": folder or ".", "deduplicate": deduplicate}
        try:
            outcome = Outcome(Stop.FINAL, await photos.organise_photos.run({Bench: bench}, arguments))
        except DeclinedError:
            outcome = Outcome(Stop.REFUSED, "The photos stay as they are.")
        except ZerotuiError as error:
            is_unclear = isinstance(error, photos.NoPhotosError) and not folder
            outcome = (
                Outcome(Stop.QUESTION, photos.WHICH_FOLDER)
                if is_unclear
                else Outcome(Stop.FAILED, str(error))
            )
        outcomes.append(outcome)
        calls = (Call(photos.organise_photos.name, to_json(arguments), call_id()),)
        exchange = Message("assistant", calls=calls), Message("tool", outcome.text, calls=calls)
        self.conversation.history.add(
            [Message("user", request.text), *exchange, Message("assistant", outcome.text)]
        )


def _wake_up(news: News, room: int) -> str:
    return (
        f"{news.name} has answered.\n{quoted(news.name, abridge(redact(news.text), room))}\n"
        f"I had asked: {abridge(news.origin.text, REMINDER)}\nTell me what it says, unless I asked for more."
    )
