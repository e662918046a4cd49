"""The tool loop chooses a family, then calls its tools until there is an answer or a guard says stop."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

import trio

from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.assistant.display import Display
from zerotui.features.assistant.history import ChatHistory, Cycle, call_id, tokens_in
from zerotui.features.assistant.loop_limits import Bounds, Guards, StaleError, StoppedError, StopReason
from zerotui.features.assistant.tool_families import ToolFamily, ToolKit, family_prompt
from zerotui.features.assistant.toolbox import Toolbox, ToolStep, ask_user, done
from zerotui.llm import chat_types
from zerotui.llm.chat_types import Completion, FunctionCall, Prompt, PromptMessage
from zerotui.llm.service import Model
from zerotui.text.strings import abridge

is_call_in_prose = re.compile(r'\s*(```\w*\s*)?(<tool_call>|\{\s*"(tool|name)"\s*:)').match

_CUT_OFF = "The turn was stopped before this call had a result."


@dataclass
class CycleOutcome:
    """An outcome tells how a cycle ended, and which steps it took."""

    reason: StopReason = StopReason.CANCELLED
    text: str = "Cancelled."
    family: ToolFamily | None = None
    steps: list[ToolStep] = field(default_factory=list)
    is_relay: bool = False


@dataclass(frozen=True)
class LoopInput:
    """This is what the loop is given: a message, and the families of tools that may serve it."""

    message: PromptMessage
    families: Sequence[ToolFamily]
    gist: str = ""  # what the family is chosen by
    whole: ToolKit | None = None  # what a model with native tool calls gets instead, which saves a request
    review: Callable[[CycleOutcome, Cycle], Awaitable[None]] | None = None  # it may reword the outcome


@dataclass(eq=False)
class ToolLoop:
    """A loop runs one cycle. ``outcome`` is kept up to date, so it also tells of one that was cancelled."""

    _model: Model
    _toolbox: Toolbox
    _history: ChatHistory
    _bounds: Bounds
    _listener: Display

    def __post_init__(self) -> None:
        self.outcome = CycleOutcome()
        self.guards = Guards(self._bounds)
        self.fixed_tokens = 0  # of the last prompt's instructions and tools
        self._cycle: Cycle = []
        self._recalled = ""

    async def run(self, ask: LoopInput, recalled: str = "") -> None:
        """Run the cycle, and add it to the history.

        ``recalled`` stays out of the history, so a lesson that is retired leaves the conversation too.
        """
        outcome = self.outcome
        self._recalled = recalled
        self._cycle.append(replace(ask.message, text=self._model.choice.redact(ask.message.text)))
        try:
            outcome.reason, text = await self._answer(ask)
            outcome.text = self._model.choice.redact(text)
            if ask.review:
                await ask.review(outcome, self._cycle)
        except trio.Cancelled:
            outcome.reason, outcome.text = StopReason.CANCELLED, CycleOutcome.text
            raise
        finally:
            is_answer = outcome.reason.is_answer
            # Whoever interrupts the coding agent goes on to correct it. AI mode might act on it later.
            is_interrupted = outcome.reason is StopReason.CANCELLED and self._history.digest is not None
            if is_answer or outcome.steps or is_interrupted:
                closing = outcome.text if is_answer else "I stopped there."
                self._history.add([*self._cycle, PromptMessage("assistant", closing)])

    async def _answer(self, ask: LoopInput) -> tuple[StopReason, str]:
        seconds = self._bounds.seconds
        try:
            with trio.move_on_after(seconds):
                family = self.outcome.family = await self._choose(ask)
                return StopReason.FINAL, await (self._work if family.kit.tools else self._talk)(family)
        except StoppedError as stop:
            return stop.reason, str(stop)
        except RefusedError as error:
            return StopReason.REFUSED, str(error)
        except ZerotuiError as error:
            return StopReason.PROVIDER_ERROR, str(error)
        return StopReason.TIMEOUT, f"Stopped after {seconds:g} s (assistant_seconds)."

    async def _ask(self, prompt: Prompt) -> Completion:
        completion = await self._model.complete(prompt, self._listener)
        self.guards.tokens += completion.usage.output
        return completion

    async def _choose(self, ask: LoopInput) -> ToolFamily:
        first = ask.families[0]
        if self._model.has_native_calls:
            return ToolFamily(first.name, ask.whole or first.kit)
        family = await self._pick("panes", ask.gist, ask.families)
        return await self._pick(family.kit.name, ask.message.text, family.within or [family])

    async def _pick(self, menu: str, gist: str, families: Sequence[ToolFamily]) -> ToolFamily:
        if len(families) == 1:
            return families[0]
        chosen = (await self._ask(family_prompt(menu, gist, families))).text.strip()
        return next((family for family in families if family.name == chosen), families[0])

    def _prompt(self, family: ToolFamily) -> Prompt:
        kit = family.kit
        bounds = self._bounds
        is_native = self._model.has_native_calls
        only = [tool.name for tool in (family.followers if self.outcome.steps else family.openers)]
        tools = self._toolbox.specs(kit.tools)
        tokens = self.guards.tokens_left()
        manual = (
            f"{t.name} {t.description} {t.schema if is_native else [*t.schema['properties']]}" for t in tools
        )
        self.fixed_tokens = chat_types.guess_tokens(" ".join([kit.system, *manual]))
        self.fixed_tokens += 0 if is_native else tokens_in(kit.examples)
        self.fixed_tokens += chat_types.guess_tokens(self._recalled) if self._recalled else 0
        budget = max(bounds.context - bounds.reply_tokens - self.fixed_tokens, bounds.context // 8)
        messages = self._history.view(self._cycle, budget, bounds.past_tokens)
        if not kit.tools:
            messages = [each for each in messages if not each.calls]
            messages = messages if kit.has_context else [replace(each, context="") for each in messages]
        if self._recalled:
            request = self._cycle[0].text
            at = max(n for n, each in enumerate(messages) if each.text == request and each.role == "user")
            messages[at] = replace(messages[at], context=f"{self._recalled}\n{messages[at].context}".strip())
        prompt = Prompt(kit.name, kit.system, messages, tokens, kit.examples, tools, only)
        return replace(prompt, temperature=bounds.temperature, streams=bounds.streams)

    async def _continue(self, family: ToolFamily) -> tuple[Completion, Prompt]:
        self.guards.begin_round()
        while True:
            try:
                prompt = self._prompt(family)
                return await self._ask(prompt), prompt
            except chat_types.TooLongError:
                if not self._history.shrink():
                    raise

    async def _talk(self, family: ToolFamily) -> str:
        while True:
            completion, _ = await self._continue(family)
            if completion.text.strip():
                return _prose(completion)
            self.guards.note_invalid("The reply was empty.")

    async def _work(self, family: ToolFamily) -> str:
        while True:
            completion, prompt = await self._continue(family)
            if not completion.calls and completion.text and not is_call_in_prose(completion.text):
                return _prose(completion)
            calls = tuple(replace(call, id=call.id or call_id()) for call in completion.calls)
            try:
                if completion.is_cut:
                    raise UsageError("It was cut short; be brief.")
                if not calls:
                    raise UsageError("It was no tool call.")
                steps = [self._toolbox.check(family.kit.tools, prompt.tools, call) for call in calls]
            except UsageError as error:
                self._correct(completion, calls, str(error).strip())
                continue
            if steps[0].tool is done:
                return str(steps[0].arguments["text"])
            if steps[0].tool is ask_user:
                raise StoppedError(StopReason.QUESTION, await ask_user.function(**steps[0].arguments))
            self._toolbox.note_request(prompt)
            results: list[str] = []
            try:
                for step in steps:
                    results.append(await self._act(step))
            finally:
                self._record(completion, calls, results + [_CUT_OFF] * (len(calls) - len(results)))

    async def _act(self, step: ToolStep) -> str:
        if step.tool is done or step.tool is ask_user:
            return "Not done: first read the results of the other calls."
        if self.guards.is_repeat(step):
            return "Not done: you have already made this very call. Do something else, or answer the user."
        self._listener.acting(self._model.choice.redact(step.summary))
        self.outcome.steps.append(step)
        try:
            result = await self._toolbox.run(step)
        except ZerotuiError as error:
            if isinstance(error, StaleError):
                self.guards.note_stale(str(error))
            result = f"Failed: {error}"
        else:
            self.guards.note_done(step)
        return abridge(self._model.choice.redact(result), self._bounds.room)

    def _correct(self, completion: Completion, calls: tuple[FunctionCall, ...], why: str) -> None:
        """Tell the model that its reply was invalid. No call of a reply is made if one is invalid."""
        self.guards.tokens_left()
        self.guards.note_invalid(why)
        complaint = f"Your reply was invalid, and nothing was done. {why}"
        if calls and all(re.fullmatch(r"[\w-]+", call.tool, re.ASCII) for call in calls):
            # Endpoints refuse broken JSON in a history.
            calls = tuple(replace(call, arguments="{}") if call.parsed() is None else call for call in calls)
            self._record(replace(completion, text=""), calls, [complaint] * len(calls))
        else:
            self._cycle.append(PromptMessage("user", complaint))

    def _record(self, completion: Completion, calls: tuple[FunctionCall, ...], results: list[str]) -> None:
        reply = PromptMessage("assistant", completion.text, calls=calls, thought=completion.thought)
        self._cycle.append(reply)
        for call, result in zip(calls, results, strict=True):
            self._cycle.append(PromptMessage("tool", result, calls=(call,)))


def _prose(completion: Completion) -> str:
    return completion.text.strip() + (" […]" if completion.is_cut else "")
