"""These verbs run one request of the coder, undo it, and show its tools and decisions."""

from typing import Annotated

from zerotui.agents.verbs.messages import Text
from zerotui.config.config_file import Config
from zerotui.config.trust import set_trust
from zerotui.features.assistant.coder import decision_step
from zerotui.features.assistant.coder.cli_output import SECTION, Output, request_verb
from zerotui.features.assistant.coder.service import Conversations
from zerotui.features.assistant.conversation_flags import BaseUrl, ConfigFile, Flags, ModelName, Root, spread
from zerotui.features.assistant.schema import Answer, DecisionFields, TextResult, ToolRow
from zerotui.features.assistant.tools import tool_sets
from zerotui.features.assistant.turn_undo import undo_turn
from zerotui.features.plans.service import PlanService
from zerotui.llm.service import ModelService
from zerotui.mux.program_launch import check_folder
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Ref, Risk, verb
from zerotui.text.strings import table


@request_verb("assistant run", Risk.RUNS, PEOPLE)
@spread("flags", Flags)
@spread("output", Output)
async def run(
    conversations: Conversations,
    caller: Caller,
    progress: Progress,
    /,
    text: Text,
    *,
    flags: Flags,
    output: Output,
) -> Answer:
    """Have the coding agent carry out one request in this folder, and print its answer."""
    async with conversations.using(caller, flags) as opened:
        running = await conversations.begin(opened, caller, text, flags)
        with running.attended():
            return await output.follow(running, progress, "What was done stays done.")


@verb("assistant undo", Risk.WRITES, PEOPLE, section=SECTION, show=lambda result: result["text"])
async def undo(
    conversations: Conversations,
    plans: PlanService,
    caller: Caller,
    /,
    session: Annotated[
        str | None, Opt("The conversation, if it is not the workspace's latest with changes.", Ref("ID"))
    ] = None,
    root: Root = None,
    skip_conflicts: Annotated[bool, Opt("Leave what has been changed since, and undo the rest.")] = False,
) -> TextResult:
    """Take back a conversation's last turn that changed files."""
    if session is None:
        session = await conversations.archive.latest_with_changes(conversations.root(caller, root))
    async with conversations.using(caller, Flags(root=root, session=session)) as opened:
        with opened.held():
            said = await undo_turn(plans, opened.conversation, caller, skip_conflicts, "--skip-conflicts")
    return {"text": said}


@verb("assistant tools", Risk.READS, EVERYONE, section=SECTION, show=tool_sets.show_tools)
async def tools(
    conversations: Conversations,
    settings_file: Config,
    caller: Caller,
    progress: Progress,
    /,
    root: Root = None,
    config: ConfigFile = None,
) -> list[ToolRow]:
    """List the model's tools. Agents see only the built-in ones."""
    if caller.agent:
        return tool_sets.tool_rows(tool_sets.for_route(None, settings_file.settings, ()))
    flags = Flags(root=root, config=config, no_session=True)
    async with conversations.using(caller, flags) as opened:
        await opened.runner.read_project(caller, flags.config)
        await opened.runner.load_extensions(caller)
        for problem in opened.runner.problems:
            progress.tell(problem)
        return tool_sets.tool_rows(opened.runner.tools())


@verb("assistant trust", Risk.WRITES, PEOPLE, section=SECTION, show=lambda result: result["text"])
async def trust(
    config: Config,
    caller: Caller,
    /,
    folder: Annotated[str, Arg("The folder, with all that is inside it.", Ref("DIR"))] = ".",
    remove: Annotated[bool, Opt("Trust it no longer.")] = False,
) -> TextResult:
    """Trust a folder, as `zerotui trust` does."""
    if not remove:
        check_folder(caller.path(folder))
    return {"text": await set_trust(config, caller, caller.path(folder), remove=remove)}


def _show_decision(decision: DecisionFields) -> str:
    if not (weighed := decision["probabilities"]):
        return f"{decision['choice'] or 'no answer'} (the model gave no probabilities)"
    likeliest_first = sorted(weighed, key=weighed.__getitem__, reverse=True)
    return table([(name, f"{weighed[name]:.3f}") for name in likeliest_first])


@verb("assistant decide", Risk.READS, PEOPLE, section=SECTION, show=_show_decision, recorded=False)
async def decide(
    conversations: Conversations,
    models: ModelService,
    caller: Caller,
    /,
    question: Annotated[decision_step.Question, Arg("The question.")],
    text: Text,
    model: ModelName = None,
    base_url: BaseUrl = None,
) -> DecisionFields:
    """Ask one of the decision step's questions about a text, and print each option's probability."""
    choice = await conversations.choice_here(caller, model, base_url)
    return await decision_step.decide(await models.open(choice, caller.folder), question, text)
