"""A turn acts on the decision step's answers, which can narrow it or add caution, and allow nothing."""

from zerotui.errors import ZerotuiError
from zerotui.features.assistant.coder.decisions import Decision, Question, decide
from zerotui.features.assistant.display import Display
from zerotui.features.assistant.history import Cycle
from zerotui.features.assistant.history_digest import step_lines
from zerotui.features.assistant.loop import CycleOutcome
from zerotui.features.assistant.settings import CoderSettings
from zerotui.features.assistant.tool_families import wording
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.operations import LIST_FOLDER
from zerotui.llm.chat_types import Prompt, PromptMessage
from zerotui.llm.service import Model
from zerotui.runtime.callers import Caller
from zerotui.text.strings import abridge, quoted

_SHORTEST = 10  # characters of a request that is worth routing
_HALF_A_CASE, _PROSE_TOKENS = 550, 1500
_LONGEST_COMMAND = 1200


async def in_prose(model: Model, task: str, text: str, listener: Display) -> str:
    """Put one request with no tools to a model, and return its answer."""
    tokens = min(_PROSE_TOKENS, (model.context or 1 << 20) // 8)
    message = PromptMessage("user", model.choice.redact(abridge(text, model.room)))
    completion = await model.complete(Prompt("prose", wording(task), [message], tokens), listener)
    return model.choice.redact(completion.text.strip())


def with_steps(cycle: Cycle) -> str:
    steps = "\n".join(step_lines(cycle)) or "None."
    return f"Request: {cycle[0].text}\n{quoted('the steps taken', steps)}"


class DecisionStep:
    """The decision step routes one request, designs for it, doubts its commands and checks its answer."""

    def __init__(self, context: ToolContext, model: Model) -> None:
        self._context = context
        self._model = model
        self._settings = context.office.config.settings

    async def _decide(self, question: Question, state: str) -> Decision:
        self._context.display.thinking(f"deciding: {question}")
        try:
            decision = await decide(self._model, question, state)
        except ZerotuiError as error:
            self._context.note(f"The {question} question got no answer: {error}")
            return Decision(question, None, None)
        self._context.report("decided", str(decision), **decision.as_data())
        return decision

    async def route(self, text: str) -> str | None:
        """Return the route, if it is sure. A reply to the assistant's own question says nothing alone."""
        if len(text) < _SHORTEST or "?" in self._context.conversation.last_answer:
            return None
        decision = await self._decide("route", text)
        is_sure = decision.is_sure_of(str(decision.choice), self._settings.of(CoderSettings).smart_floor)
        return decision.choice if is_sure else None

    async def design(self, text: str) -> str:
        """Return a design for the request's context, if the request is a large one."""
        if len(text) < _SHORTEST:
            return ""
        if not (await self._decide("scope", text)).is_sure_of(
            "needs_design", self._settings.of(CoderSettings).smart_floor
        ):
            return ""
        try:
            files = quoted("the workspace", await self._context.look(LIST_FOLDER, ".", None))
            self._context.display.thinking("designing")
            design = await in_prose(await self._stronger(), "design", f"{files}\n{text}", Display())
        except ZerotuiError as error:
            self._context.note(f"No design was made: {error}")
            return ""
        self._context.report("design", design)
        return f"Follow this design:\n{design}\n"

    async def doubt(self, command: str) -> str:
        if len(command) > _LONGEST_COMMAND:
            return "It is too long for the decision step to judge."
        decision = await self._decide("safety", command)
        is_safe = (
            decision.choice == "safe"
            and (decision.confidence or 1) >= self._settings.of(CoderSettings).smart_floor
        )
        return "" if is_safe else "The decision step is not sure that it is safe."

    async def second_opinion(self, outcome: CycleOutcome, cycle: Cycle) -> None:
        case = f"Request: {abridge(cycle[0].text, _HALF_A_CASE)} Draft: {abridge(outcome.text, _HALF_A_CASE)}"
        if (await self._decide("escalate", case)).choice != "escalate":
            return
        if not self._settings.of(CoderSettings).strong_model:
            self._context.note("The draft stands, since strong_model is not set.")
            return
        text = f"{with_steps(cycle)}\n{quoted('the draft', outcome.text)}"
        try:
            stronger = await self._stronger()
            self._context.note(f"Asking {stronger.choice.label}.")
            answer = await in_prose(stronger, "second_opinion", text, self._context.display)
            outcome.text = answer or outcome.text
        except ZerotuiError as error:
            self._context.note(f"The draft stands: {error}")

    async def _stronger(self) -> Model:
        office = self._context.office
        name = self._settings.of(CoderSettings).strong_model
        address = self._settings.of(CoderSettings).strong_base_url
        if not name:
            return self._model
        # The usual key goes to the usual endpoint, and to no other.
        usual = self._model.choice
        environment = dict(self._context.environment, LLM_API_KEY="")
        if usual.base_url and address.rstrip("/") in ("", usual.base_url):
            environment |= {"LLM_BASE_URL": usual.base_url, "LLM_API_KEY": usual.key}
        caller = Caller(str(office.mux.paths.config_folder), environment)
        model = await office.models.open(
            await office.models.choose(caller, name, address), self._context.root
        )
        model.before_request = self._model.before_request
        return model
