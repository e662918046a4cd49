"""The coder is the assistant as a coding agent. It stays in one workspace, and obeys its config.yaml."""

from contextlib import suppress
from dataclasses import replace

from zerotui.errors import ZerotuiError
from zerotui.features.assistant import pane_list, tool_routes
from zerotui.features.assistant.coder.decision_step import DecisionStep, in_prose, with_steps
from zerotui.features.assistant.consent import RiskLevel
from zerotui.features.assistant.display import Display
from zerotui.features.assistant.history import Cycle
from zerotui.features.assistant.loop import CycleOutcome, LoopInput
from zerotui.features.assistant.loop_limits import Bounds, StopReason
from zerotui.features.assistant.requests import Request
from zerotui.features.assistant.settings import CoderSettings
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.turn_runner import TurnRunner
from zerotui.llm.model_choice import NamedModel
from zerotui.llm.service import Model
from zerotui.runtime.callers import Caller


class Coder(TurnRunner):
    """This runner gives the loop the coder's bounds and prompts, and the decision step."""

    def _project_model(self) -> NamedModel | None:
        return self.conversation.project.named

    def unasked(self, caller: Caller, *, yes: bool) -> RiskLevel:
        auto_approves = self.conversation.project.auto_approves and not caller.agent
        return super().unasked(caller, yes=yes or auto_approves)

    def _works_on_news(self, model: Model) -> bool:
        return model.has_native_calls

    def _is_recorded(self) -> bool:
        return self.conversation.is_kept

    def _bounds(self, request: Request, model: Model) -> Bounds:
        settings = self.config.of(CoderSettings)
        config = self.conversation.project.config
        flags = request.flags
        context = model.context or config.memory.max_context_tokens or settings.coder_context
        temperature = config.model.temperature if flags.temperature is None else flags.temperature
        self.conversation.history.keep_recent = config.memory.compression_keep_recent
        return Bounds(
            flags.max_steps or config.agent.max_tool_iterations or settings.coder_steps,
            "--max-steps",
            context,
            min(config.model.max_tokens or settings.coder_reply_tokens, context // 4),
            model.room if model.context else min(context * 3 // 4, 64_000),
            temperature=temperature or 0,
            streams=self.streams(flags),
        )

    async def _ask(self, context: ToolContext, model: Model, text: str) -> LoopInput:
        entries = context.list_panes()
        route = None
        design = ""
        is_named = bool(pane_list.named_in(text, entries))
        smart = None
        if self.is_smart(context.request.flags):
            smart = DecisionStep(context, model, context.settings, self._models)
            context.doubt = smart.doubt
            route = None if is_named else await smart.route(text)
            design = await smart.design(text) if route in (None, "work_in_workspace") else ""

        async def review(outcome: CycleOutcome, cycle: Cycle) -> None:
            if outcome.reason is StopReason.MAX_STEPS:
                with suppress(ZerotuiError):
                    summary = await in_prose(model, "wrap_up", with_steps(cycle), Display())
                    outcome.text = f"{outcome.text}\n\n{summary}".strip()
            elif smart and outcome.reason is StopReason.FINAL:
                await smart.second_opinion(outcome, cycle)

        kit = await self._kit(context, model, text, route)
        has_panes = is_named or (model.has_native_calls and not route)
        return replace(tool_routes.for_work(text, entries if has_panes else [], kit, design), review=review)
