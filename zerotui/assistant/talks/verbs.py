"""The coding agent's verbs for one request, and for what surrounds its conversations."""

from typing import Annotated, Any

from zerotui.agents.verbs.messaging import Text
from zerotui.assistant import decisions, results
from zerotui.assistant.talks import listings, undoing
from zerotui.assistant.talks.flags import (
    BaseUrl,
    ConfigFile,
    Flags,
    ModelName,
    Root,
    spread_flags,
)
from zerotui.assistant.talks.following import Jsonl, Quiet, Verbose, follow
from zerotui.assistant.talks.service import Talks
from zerotui.assistant.tools import kits
from zerotui.core.callers import Caller
from zerotui.core.settings import Config
from zerotui.core.text import table
from zerotui.core.trust import set_trust
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Risk, Timeout, verb
from zerotui.mux.launching import check_folder

SECTION = "Assistant"


# Not recorded, since a request may hold a key.
@verb(
    "assistant run",
    Risk.RUNS,
    PEOPLE,
    section=SECTION,
    show=results.show,
    shortfall=results.failure,
    recorded=False,
)
@spread_flags()
async def run(
    talks: Talks,
    caller: Caller,
    progress: Progress,
    /,
    text: Text,
    *,
    flags: Flags,
    timeout: Timeout = None,
    jsonl: Jsonl = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> dict[str, Any]:
    """Have the coding agent carry out one request in this folder, and print its answer."""
    talk = await talks.open(caller, flags)
    try:
        running = await talks.begin(talk, caller, text, flags)
        with running.attended():
            late = "waiting for the answer. What was done stays done."
            return await follow(running, progress, timeout, late, jsonl=jsonl, quiet=quiet, verbose=verbose)
    finally:
        talks.close(talk)


@verb("assistant undo", Risk.WRITES, PEOPLE, section=SECTION, show=lambda result: result["text"])
async def undo(
    talks: Talks,
    caller: Caller,
    /,
    session: Annotated[
        str | None, Opt("The conversation, if it is not the workspace's latest with changes.", "ID")
    ] = None,
    root: Root = None,
    skip_conflicts: Annotated[bool, Opt("Leave what has been changed since, and undo the rest.")] = False,
) -> dict[str, str]:
    """Take back a conversation's last turn that changed files."""
    if session is None:
        session = await talks.archive.latest_with_changes(talks.root(caller, root))
    talk = await talks.open(caller, Flags(root=root, session=session))
    try:
        with talk.held():
            plans, flag = talks.office.plans, "--skip-conflicts"
            return {
                "text": await undoing.undo(plans, talk.conversation, caller, skips=skip_conflicts, flag=flag)
            }
    finally:
        talks.close(talk)


@verb("assistant tools", Risk.READS, EVERYONE, section=SECTION, show=listings.show_tools)
async def tools(
    talks: Talks, caller: Caller, progress: Progress, /, root: Root = None, config: ConfigFile = None
) -> list[dict[str, Any]]:
    """List the model's tools. Agents see only the built-in ones."""
    if caller.agent:
        return listings.described(kits.for_route(None, talks.office.config.settings, ()))
    talk = await talks.open(caller, flags := Flags(root=root, config=config, no_session=True))
    try:
        await talk.thinker.read_project(caller, flags.config)
        await talk.thinker.load_extensions(caller)
        for problem in talk.thinker.problems:
            progress.tell(problem)
        return listings.described(talk.thinker.tools())
    finally:
        talks.close(talk)


@verb("assistant trust", Risk.WRITES, PEOPLE, section=SECTION, show=lambda result: result["text"])
async def trust(
    config: Config,
    caller: Caller,
    /,
    folder: Annotated[str, Arg("The folder, with all that is inside it.", "DIR")] = ".",
    remove: Annotated[bool, Opt("Trust it no longer.")] = False,
) -> dict[str, str]:
    """Trust a folder, as `zerotui trust` does."""
    if not remove:
        check_folder(caller.path(folder))
    return {"text": await set_trust(config, caller, caller.path(folder), remove=remove)}


def _show_decision(decision: dict[str, Any]) -> str:
    if not (weighed := decision["probabilities"]):
        return f"{decision['choice'] or 'no answer'} (the model gave no probabilities)"
    return table([(name, f"{weighed[name]:.3f}") for name in sorted(weighed, key=weighed.get, reverse=True)])


@verb("assistant decide", Risk.READS, PEOPLE, section=SECTION, show=_show_decision, recorded=False)
async def decide(
    talks: Talks,
    caller: Caller,
    /,
    question: Annotated[decisions.Question, Arg("The question.")],
    text: Text,
    model: ModelName = None,
    base_url: BaseUrl = None,
) -> dict[str, Any]:
    """Ask one of the decision step's questions about a text, and print each option's probability."""
    choice = await talks.choice_here(caller, Flags(no_session=True, model=model, base_url=base_url))
    opened = await talks.office.models.open(choice, caller.folder)
    return (await decisions.decide(opened, question, text)).as_data()
