"""What a turn does with the decision step's answers. They can narrow it or add caution, and allow nothing."""

from zerotui.assistant.decisions import Decision, Question, decide
from zerotui.assistant.digest import account_of
from zerotui.assistant.families import wording
from zerotui.assistant.history import Cycle
from zerotui.assistant.loop import Outcome
from zerotui.assistant.showing import Unseen
from zerotui.assistant.tools.bench import Bench
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.text import abridge, quoted
from zerotui.llm.chat import Message, Prompt
from zerotui.llm.service import Model

_SHORTEST = 10  # characters of a request that is worth routing
_HALF_A_CASE, _PROSE_TOKENS = 550, 1500
_LONGEST_COMMAND = 1200


async def in_prose(model: Model, task: str, text: str, listener: Unseen) -> str:
    """One request with no tools."""
    tokens = min(_PROSE_TOKENS, (model.context or 1 << 20) // 8)
    message = Message("user", model.choice.redact(abridge(text, model.room)))
    completion = await model.complete(Prompt("prose", wording(task), [message], tokens), listener)
    return model.choice.redact(completion.text.strip())


def with_steps(cycle: Cycle) -> str:
    return (
        f"Request: {cycle[0].text}\n{quoted('the steps taken', chr(10).join(account_of(cycle)) or 'None.')}"
    )


class Smart:
    def __init__(self, bench: Bench, model: Model) -> None:
        self._bench = bench
        self._model = model
        self._settings = bench.office.config.settings

    async def _decide(self, question: Question, state: str) -> Decision:
        self._bench.display.thinking(f"deciding: {question}")
        try:
            decision = await decide(self._model, question, state)
        except ZerotuiError as error:
            self._bench.report("note", f"The {question} question got no answer: {error}")
            return Decision(question, None, None)
        self._bench.report("decided", str(decision), **decision.as_data())
        return decision

    async def route(self, text: str) -> str | None:
        """A reply to the assistant's own question says nothing by itself."""
        if len(text) < _SHORTEST or "?" in self._bench.conversation.last_answer:
            return None
        decision = await self._decide("route", text)
        return (
            decision.choice if decision.is_sure_of(str(decision.choice), self._settings.smart_floor) else None
        )

    async def design(self, text: str) -> str:
        """For the request's context, if it is a large one."""
        if len(text) < _SHORTEST:
            return ""
        if not (await self._decide("scope", text)).is_sure_of("needs_design", self._settings.smart_floor):
            return ""
        try:
            files = quoted("the workspace", await self._bench.look("listing", path="."))
            self._bench.display.thinking("designing")
            design = await in_prose(await self._stronger(), "design", f"{files}\n{text}", Unseen())
        except ZerotuiError as error:
            self._bench.report("note", f"No design was made: {error}")
            return ""
        self._bench.report("design", design)
        return f"Follow this design:\n{design}\n"

    async def doubt(self, command: str) -> str:
        if len(command) > _LONGEST_COMMAND:
            return "It is too long for the decision step to judge."
        decision = await self._decide("safety", command)
        is_safe = decision.choice == "safe" and (decision.confidence or 1) >= self._settings.smart_floor
        return "" if is_safe else "The decision step is not sure that it is safe."

    async def second_opinion(self, outcome: Outcome, cycle: Cycle) -> None:
        case = f"Request: {abridge(cycle[0].text, _HALF_A_CASE)} Draft: {abridge(outcome.text, _HALF_A_CASE)}"
        if (await self._decide("escalate", case)).choice != "escalate":
            return
        if not self._settings.strong_model:
            self._bench.report("note", "The draft stands, since strong_model is not set.")
            return
        text = f"{with_steps(cycle)}\n{quoted('the draft', outcome.text)}"
        try:
            stronger = await self._stronger()
            self._bench.report("note", f"Asking {stronger.choice.label}.")
            outcome.text = (
                await in_prose(stronger, "second_opinion", text, self._bench.display) or outcome.text
            )
        except ZerotuiError as error:
            self._bench.report("note", f"The draft stands: {error}")

    async def _stronger(self) -> Model:
        bench, name, address = self._bench, self._settings.strong_model, self._settings.strong_base_url
        if not name:
            return self._model
        # The usual key goes to the usual endpoint, and to no other.
        usual, environment = self._model.choice, dict(bench.environment, LLM_API_KEY="")
        if usual.base_url and address.rstrip("/") in ("", usual.base_url):
            environment |= {"LLM_BASE_URL": usual.base_url, "LLM_API_KEY": usual.key}
        caller = Caller(str(bench.office.mux.paths.config_folder), environment)
        model = await bench.office.models.open(
            await bench.office.models.choose(caller, name, address), bench.root
        )
        model.before_request = self._model.before_request
        return model
