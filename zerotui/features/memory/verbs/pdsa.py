"""These verbs take the steps of a Plan, Do, Study, Act cycle."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, TypeVarTuple

from zerotui.errors import UsageError
from zerotui.features.memory.pdsa import cycles
from zerotui.features.memory.runs.agent_hooks import MemoryHooks
from zerotui.features.memory.schema import LIST_CYCLES, CycleData
from zerotui.features.memory.scope_lookup import ProjectPlace
from zerotui.features.memory.service import MemoryService
from zerotui.features.memory.storage.rows import PERSON, Cycle
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.features.memory.verbs.common import SECTION
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, Arg, Opt, Risk, verb
from zerotui.text.strings import one_line

Ts = TypeVarTuple("Ts")
Goal = Annotated[str, Arg("What you will try.", "TEXT")]
Expect = Annotated[
    list[str] | None, Opt("A measure and its goal, such as 'p95 < 200 ms'. Repeat it for more.", "TEST")
]
Done = Annotated[str, Arg("What you did.", "TEXT")]
Measured = Annotated[list[str] | None, Arg("What you measured, for each expectation.", "NAME=VALUE")]
Learned = Annotated[list[str] | None, Arg("What it taught. With none, one is drafted.", "LESSON")]
Everything = Annotated[bool, Opt("The last 100.", flag="--all")]

_HINTS = {"do": "do 'what you did'", "study": "study NAME=VALUE", "act": "act ['a lesson']", "plan": "plan"}


def _worded(cycle: CycleData) -> str:
    earlier = cycle["reinforces"] and f"after {cycle['reinforces']} fell short"
    marks = cycle["status"], cycle["verdict"], earlier
    lines = [f"{cycle['id']} ({', '.join(filter(None, marks))})"]
    for phase in cycle["phases"]:
        first, *rest = phase["note"].split("\n")
        lines += [f"  {phase['step']:<7}{first}", *(f"  {'':<7}{line}" for line in rest)]
        if phase["step"] == "plan":
            lines += [f"  expect {each}" for each in cycle["expected"]]
            lines += [f"  known  {each['id']}: {each['body']}" for each in cycle["built_on"]]
    return "\n".join(one_line(line, 3000) for line in lines)


def _show(cycle: CycleData) -> str:
    is_short = cycle["next"] == "plan" and cycle["verdict"] in ("unmet", "partial")
    link = f", which will link to {cycle['id']}" if is_short else ""
    return f"{_worded(cycle)}\nNext: zerotui pdsa {_HINTS[cycle['next']]}{link}"


@dataclass(eq=False)
class ProjectCycles:
    """This service reads and advances the cycles of a caller's project."""

    memories: MemoryService
    _hooks: MemoryHooks

    async def take(
        self, caller: Caller, step: Callable[[Transaction, ProjectPlace, str, *Ts], Cycle], *given: *Ts
    ) -> CycleData:
        """Take one of the steps of ``cycles``, in the caller's name."""
        self.memories.require_on()
        place = await self.memories.place(caller.folder)
        source = self._hooks.name_of(caller, "an agent") if caller.agent else PERSON
        return await self.memories.use(lambda db: cycles.as_data(db, step(db, place, source, *given)), caller)

    async def latest(self, caller: Caller, most: int) -> list[CycleData]:
        scope = (await self.memories.place(caller.folder)).project
        return await self.memories.use(lambda db: cycles.newest(db, scope, most))


@verb("pdsa plan", Risk.WRITES, EVERYONE, section=SECTION, show=_show, recorded=False)
async def plan(project: ProjectCycles, caller: Caller, /, goal: Goal, expect: Expect = None) -> CycleData:
    """Open a cycle, with what you expect of it."""
    return await project.take(caller, cycles.plan, goal, expect or ())


@verb("pdsa do", Risk.WRITES, EVERYONE, section=SECTION, show=_show, recorded=False)
async def do(project: ProjectCycles, caller: Caller, /, note: Done) -> CycleData:
    """Record the work."""
    return await project.take(caller, cycles.do, note)


@verb("pdsa study", Risk.WRITES, EVERYONE, section=SECTION, show=_show, recorded=False)
async def study(project: ProjectCycles, caller: Caller, /, measured: Measured = None) -> CycleData:
    """Judge the result: met, partial or unmet."""
    return await project.take(caller, cycles.study, measured or ())


@verb("pdsa act", Risk.WRITES, EVERYONE, section=SECTION, show=_show, recorded=False)
async def act(project: ProjectCycles, caller: Caller, /, learned: Learned = None) -> CycleData:
    """Close the cycle, and put its lessons up for review."""
    return await project.take(caller, cycles.act, learned or ())


@verb("pdsa drop", Risk.WRITES, EVERYONE, section=SECTION, show=_show)
async def drop(project: ProjectCycles, caller: Caller, /) -> CycleData:
    """Give up the open cycle. It teaches nothing."""
    return await project.take(caller, cycles.drop)


def _show_status(found: list[CycleData]) -> str:
    none = "There is no cycle yet. Start one: zerotui pdsa plan TEXT --expect 'p95 < 200 ms'"
    judged = [each["verdict"] for each in found if each["verdict"] in ("met", "partial", "unmet")]
    rate = [f"{judged.count('met')} of {len(judged)} judged cycles were met."] if len(judged) > 1 else []
    return "\n".join([*rate, *map(_worded, found[:0:-1]), _show(found[0])]) if found else none


@verb(LIST_CYCLES, Risk.READS, EVERYONE, section=SECTION, show=_show_status, recorded=False)
async def status(
    project: ProjectCycles, caller: Caller, /, everything: Everything = False
) -> list[CycleData]:
    """Print this project's latest cycle, and its next step."""
    return await project.latest(caller, 100 if everything else 1)


# One tool stands for all the verbs, since each tool lengthens every prompt of every agent.

_TAKES = {"plan": ("text", "expect"), "do": ("text",), "study": ("measured",), "act": ("text",)}


def _show_for_tools(cycle: CycleData | None) -> str:
    step = cycle["next"] if cycle else "plan"
    state = _worded(cycle) if cycle else "There is no cycle yet."
    return f"{state}\nNext: {step}, with {' and '.join(_TAKES[step])}"


@verb("memory-cycle", Risk.WRITES, EVERYONE, section=None, show=_show_for_tools, tool="pdsa", recorded=False)
async def cycle_tool(
    project: ProjectCycles,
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
) -> CycleData | None:
    """Try something against an expectation, in steps whose order is enforced: plan, do, study, act.
    The cycle outlasts your context. Its lesson waits for the person's review."""
    project.memories.require_on()
    given = {"text": text, "expect": expect, "measured": measured}
    takes = _TAKES.get(step, ())
    if stray := next((name for name, value in given.items() if value and name not in takes), None):
        wanted = " and ".join(takes) or "nothing"
        raise UsageError(f"The step {step} has no use for {stray}. It takes {wanted}.")
    match step:
        case "plan":
            return await project.take(caller, cycles.plan, text, expect or ())
        case "do":
            return await project.take(caller, cycles.do, text)
        case "study":
            return await project.take(caller, cycles.study, measured or ())
        case "act":
            return await project.take(caller, cycles.act, [text] if text.strip() else [])
        case "drop":
            return await project.take(caller, cycles.drop)
    return next(iter(await project.latest(caller, 1)), None)
