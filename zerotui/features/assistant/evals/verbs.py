"""This verb runs a suite of evaluations."""

import os
from pathlib import Path
from typing import Annotated, cast, get_args

import trio

from zerotui.config.config_file import Config
from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.assistant.coder.cli_output import SECTION
from zerotui.features.assistant.coder.service import Conversations
from zerotui.features.assistant.conversation_flags import BaseUrl, ModelName
from zerotui.features.assistant.evals import case_runner, cases, routing
from zerotui.features.assistant.schema import CasesReport, RoutingReport
from zerotui.llm.service import ModelService
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import Services
from zerotui.runtime.verbs import PEOPLE, Arg, Opt, Progress, Risk, verb
from zerotui.text.strings import table


def _show(report: CasesReport | RoutingReport) -> str:
    if "passed" in report:
        return f"{report['passed']} of {len(report['cases'])} passed"
    rows = [("LANGUAGE", "RIGHT", "SCORE", "MEDIAN TIME")]
    for language, score in report["scores"].items():
        right, asks = score["right"], score["asks"]
        median = f"{score['median_seconds']:.1f} s"
        rows.append((language, f"{right} of {asks}", f"{right / asks:.0%}", median))
    return table(rows)


def _failure(report: CasesReport | RoutingReport) -> ZerotuiError | None:
    failed = [case["name"] for case in report["cases"] if not case["ok"]] if "passed" in report else []
    return ZerotuiError(f"Failed: {', '.join(failed)}.") if failed else None


@verb("assistant eval", Risk.RUNS, PEOPLE, section=SECTION, show=_show, shortfall=_failure)
async def evaluate(
    conversations: Conversations,
    services: Services,
    models: ModelService,
    config: Config,
    caller: Caller,
    progress: Progress,
    /,
    suite: Annotated[
        str, Arg("replay, smoke or full; routing; or a TOML file of your own routing asks.")
    ] = "routing",
    named: Annotated[str | None, Opt("The same, as zzm-agent spells it.", "SUITE", flag="--suite")] = None,
    own: Annotated[
        str | None,
        Opt("A YAML case or a folder of them, in place of those that ship.", "PATH", flag="--cases"),
    ] = None,
    llm: Annotated[bool, Opt("Let smoke and full use the model, whose commands then run unasked.")] = False,
    model: ModelName = None,
    base_url: BaseUrl = None,
) -> CasesReport | RoutingReport:
    """Test the coding agent on small tasks, or score a model's choice of tool and pane."""
    suite = named or suite
    if suite.lower() in get_args(cases.Suite):
        is_replay = suite.lower() == "replay"
        if not (is_replay or llm):
            raise UsageError(
                f"{suite} uses the model, and runs its commands unasked in scratch folders. Add --llm."
            )
        place = Path(caller.path(own)) if own else cases.SHIPPED
        chosen = await trio.to_thread.run_sync(cases.load, place, cast("cases.Suite", suite.lower()))
        choice = None if is_replay else await conversations.choice_here(caller, model, base_url)
        return await case_runner.evaluate(chosen, services, caller, choice, progress)
    path = routing.SHIPPED if suite.lower() == "routing" else Path(caller.path(suite))
    if own or not await trio.to_thread.run_sync(os.path.isfile, path):
        raise UsageError(
            f"There is no such suite as {suite!r}. Give replay, smoke or full; "
            "or, without --cases, routing or a TOML file."
        )
    loaded = await trio.to_thread.run_sync(routing.load, path)
    opened = await models.open(await conversations.choice_here(caller, model, base_url))
    return await routing.evaluate(loaded, opened, caller, config.settings, progress)
