"""The verbs of a Plan, Do, Study, Act cycle."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError
from zerotui.core.text import one_line
from zerotui.core.verbs import EVERYONE, Arg, Opt, Risk, Verb, verb
from zerotui.memory import cycles
from zerotui.memory.bank import Bank
from zerotui.memory.hosts import Hosts
from zerotui.memory.places import Place
from zerotui.memory.rows import PERSON, Cycle
from zerotui.memory.service import Memories
from zerotui.memory.verbs.fields import SECTION

_HINTS = {"do": "do 'what you did'", "study": "study NAME=VALUE", "act": "act ['a lesson']", "plan": "plan"}


def _worded(cycle: dict[str, Any]) -> str:
    marks = (
        cycle["status"],
        cycle["verdict"],
        cycle["reinforces"] and f"after {cycle['reinforces']} fell short",
    )
    lines = [f"{cycle['id']} ({', '.join(filter(None, marks))})"]
    for phase in cycle["phases"]:
        lines += [
            f"  {'' if n else phase['step']:<7}{line}" for n, line in enumerate(phase["note"].split("\n"))
        ]
        if phase["step"] == "plan":
            lines += [f"  expect {each}" for each in cycle["expected"]]
            lines += [f"  known  {each['id']}: {each['body']}" for each in cycle["built_on"]]
    return "\n".join(one_line(line, 3000) for line in lines)


def _show(cycle: dict[str, Any]) -> str:
    is_short = cycle["next"] == "plan" and cycle["verdict"] in ("unmet", "partial")
    return (
        f"{_worded(cycle)}\nNext: zerotui pdsa {_HINTS[cycle['next']]}"
        + f", which will link to {cycle['id']}" * is_short
    )


async def _step(
    memories: Memories, hosts: Hosts, caller: Caller, take: Callable[[Bank, Place, str], Cycle]
) -> dict[str, Any]:
    memories.require_on()
    place, source = (
        await memories.place(caller.folder),
        hosts.name_of(caller, "an agent") if caller.agent else PERSON,
    )
    return await memories.use(lambda bank: cycles.as_data(bank, take(bank, place, source)), caller)


@verb("pdsa plan", Risk.WRITES, EVERYONE, section=SECTION, show=_show, recorded=False)
async def plan(
    memories: Memories,
    hosts: Hosts,
    caller: Caller,
    /,
    goal: Annotated[str, Arg("What you will try.", "TEXT")],
    expect: Annotated[
        list[str] | None, Opt("A measure and its goal, such as 'p95 < 200 ms'. Repeat it for more.", "TEST")
    ] = None,
) -> dict[str, Any]:
    """Open a cycle, with what you expect of it."""
    return await _step(
        memories, hosts, caller, lambda bank, place, by: cycles.plan(bank, place, goal, expect or (), by)
    )


@verb("pdsa do", Risk.WRITES, EVERYONE, section=SECTION, show=_show, recorded=False)
async def do(
    memories: Memories, hosts: Hosts, caller: Caller, /, note: Annotated[str, Arg("What you did.", "TEXT")]
) -> dict[str, Any]:
    """Record the work."""
    return await _step(
        memories, hosts, caller, lambda bank, place, by: cycles.do(bank, place.project, note, by)
    )


@verb("pdsa study", Risk.WRITES, EVERYONE, section=SECTION, show=_show, recorded=False)
async def study(
    memories: Memories,
    hosts: Hosts,
    caller: Caller,
    /,
    measured: Annotated[
        list[str] | None, Arg("What you measured, for each expectation.", "NAME=VALUE")
    ] = None,
) -> dict[str, Any]:
    """Judge the result: met, partial or unmet."""
    return await _step(
        memories, hosts, caller, lambda bank, place, by: cycles.study(bank, place.project, measured or (), by)
    )


@verb("pdsa act", Risk.WRITES, EVERYONE, section=SECTION, show=_show, recorded=False)
async def act(
    memories: Memories,
    hosts: Hosts,
    caller: Caller,
    /,
    learned: Annotated[list[str] | None, Arg("What it taught. With none, one is drafted.", "LESSON")] = None,
) -> dict[str, Any]:
    """Close the cycle, and put its lessons up for review."""
    return await _step(
        memories, hosts, caller, lambda bank, place, by: cycles.act(bank, place.project, learned or (), by)
    )


@verb("pdsa drop", Risk.WRITES, EVERYONE, section=SECTION, show=_show)
async def drop(memories: Memories, hosts: Hosts, caller: Caller, /) -> dict[str, Any]:
    """Give up the open cycle. It teaches nothing."""
    return await _step(memories, hosts, caller, lambda bank, place, by: cycles.drop(bank, place.project))


def _show_status(found: list[dict[str, Any]]) -> str:
    none = "There is no cycle yet. Start one: zerotui pdsa plan TEXT --expect 'p95 < 200 ms'"
    judged = [each["verdict"] for each in found if each["verdict"] in ("met", "partial", "unmet")]
    rate = [f"{judged.count('met')} of {len(judged)} judged cycles were met."] * (len(judged) > 1)
    return "\n".join([*rate, *map(_worded, found[:0:-1]), _show(found[0])]) if found else none


@verb("pdsa status", Risk.READS, EVERYONE, section=SECTION, show=_show_status, recorded=False)
async def status(
    memories: Memories,
    caller: Caller,
    /,
    everything: Annotated[bool, Opt("The last 100.", flag="--all")] = False,
) -> list[dict[str, Any]]:
    """Print this project's latest cycle, and its next step."""
    project, most = (await memories.place(caller.folder)).project, 100 if everything else 1
    latest = "scope = ? ORDER BY number DESC LIMIT ?"
    return await memories.use(
        lambda bank: [cycles.as_data(bank, c) for c in bank.find(Cycle, latest, project, most)]
    )


# One tool stands for all the verbs, since each tool lengthens every prompt of every agent.

_TAKES = {"plan": ("text", "expect"), "do": ("text",), "study": ("measured",), "act": ("text",)}


def _show_for_tools(cycle: dict[str, Any] | None) -> str:
    step = cycle["next"] if cycle else "plan"
    state = _worded(cycle) if cycle else "There is no cycle yet."
    return f"{state}\nNext: {step}, with {' and '.join(_TAKES[step])}"


@verb("memory-cycle", Risk.WRITES, EVERYONE, section=None, show=_show_for_tools, tool="pdsa", recorded=False)
async def cycle_tool(
    memories: Memories,
    hosts: Hosts,
    caller: Caller,
    /,
    step: Annotated[
        Literal["status", "plan", "do", "study", "act", "drop"],
        Arg("status says where the project's cycle stands, and drop gives it up."),
    ],
    text: Annotated[str, Opt("plan: what you will try. do: what you did. act: the lesson, if any.")] = "",
    expect: Annotated[
        list[str] | None, Opt("plan: each measure and its goal, such as 'p95 < 200 ms'.")
    ] = None,
    measured: Annotated[list[str] | None, Opt("study: NAME=VALUE for each measure.")] = None,
) -> Any:
    """Try something against an expectation, in steps whose order is enforced: plan, do, study, act.
    The cycle outlasts your context. Its lesson waits for the person's review."""
    memories.require_on()
    given = {"text": text, "expect": expect, "measured": measured}
    takes = _TAKES.get(step, ())
    if stray := next((name for name, value in given.items() if value and name not in takes), None):
        raise UsageError(
            f"The step {step} has no use for {stray}. It takes {' and '.join(takes) or 'nothing'}."
        )
    if step == "status":
        return next(iter(await status.function(memories, caller)), None)
    verbs: dict[str, tuple[Verb, *tuple[object, ...]]] = {
        "plan": (plan, text, expect),
        "do": (do, text),
        "study": (study, measured),
        "act": (act, [text] * bool(text.strip())),
        "drop": (drop,),
    }
    own, *arguments = verbs[step]
    return await own.function(memories, hosts, caller, *arguments)
