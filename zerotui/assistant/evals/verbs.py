"""The verb that runs a suite."""

import os
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import trio

from zerotui.assistant.evals import cases, routing, trials
from zerotui.assistant.office import Office
from zerotui.assistant.talks.flags import BaseUrl, Flags, ModelName
from zerotui.assistant.talks.service import Talks
from zerotui.assistant.talks.verbs import SECTION
from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.text import table
from zerotui.core.verbs import PEOPLE, Arg, Opt, Progress, Risk, verb
from zerotui.llm.choosing import Choice


def _show(result: dict[str, Any]) -> str:
    if "scores" not in result:
        return f"{result['passed']} of {len(result['cases'])} passed"
    rows = [
        (
            language,
            f"{s['right']} of {s['asks']}",
            f"{s['right'] / s['asks']:.0%}",
            f"{s['median_seconds']:.1f} s",
        )
        for language, s in result["scores"].items()
    ]
    return table([("LANGUAGE", "RIGHT", "SCORE", "MEDIAN TIME"), *rows])


def _failure(result: dict[str, Any]) -> ZerotuiError | None:
    failed = [] if "scores" in result else [case["name"] for case in result["cases"] if not case["ok"]]
    return ZerotuiError(f"Failed: {', '.join(failed)}.") if failed else None


@verb("assistant eval", Risk.RUNS, PEOPLE, section=SECTION, show=_show, shortfall=_failure)
async def evaluate(
    talks: Talks,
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
) -> dict[str, Any]:
    """Test the coding agent on small tasks, or score a model's choice of tool and pane."""
    office, suite, flags = (
        talks.office,
        named or suite,
        Flags(no_session=True, model=model, base_url=base_url),
    )
    if suite.lower() in get_args(cases.Suite):
        is_replay = suite.lower() == "replay"
        if not (is_replay or llm):
            raise UsageError(
                f"{suite} uses the model, and runs its commands unasked in scratch folders. Add --llm."
            )
        place = Path(caller.path(own)) if own else cases.SHIPPED
        chosen = await trio.to_thread.run_sync(cases.load, place, cast("cases.Suite", suite.lower()))
        return await _run_cases(
            chosen, office, caller, None if is_replay else await talks.choice_here(caller, flags), progress
        )
    path = routing.SHIPPED if suite.lower() == "routing" else Path(caller.path(suite))
    if own or not await trio.to_thread.run_sync(os.path.isfile, path):
        raise UsageError(
            f"There is no such suite as {suite!r}. Give replay, smoke or full; "
            "or, without --cases, routing or a TOML file."
        )
    loaded = await trio.to_thread.run_sync(routing.load, path)
    opened = await office.models.open(await talks.choice_here(caller, flags))
    return await routing.evaluate(loaded, opened, caller, office.config.settings, progress.tell)


async def _run_cases(
    chosen: list[cases.Case], office: Office, caller: Caller, choice: Choice | None, progress: Progress
) -> dict[str, Any]:
    results = []
    for case in chosen:
        results.append(result := await trials.attempt(case, office, caller, choice))
        progress.tell(f"{'ok  ' if result['ok'] else 'FAIL'} {result['seconds']:5.1f} s  {case.name}")
        for flaw in result["flaws"]:
            progress.tell(f"{'':14}{flaw}")
    return {
        "provider": choice and choice.provider,
        "model": choice and choice.model,
        "passed": sum(result["ok"] for result in results),
        "cases": results,
    }
