"""These verbs serve other programs: Agent OS's contract, the doctor's check and the dashboard."""

import json
from functools import partial
from typing import Annotated

import trio
from pydantic import Field

from zerotui.agents.profile_loader import Profiles
from zerotui.errors import UsageError
from zerotui.features.memory import health, schema
from zerotui.features.memory.agent_os import documents
from zerotui.features.memory.runs.agent_hooks import MemoryHooks
from zerotui.features.memory.runs.run_lifecycle import RunLifecycle
from zerotui.features.memory.service import MemoryService
from zerotui.features.memory.verbs import agent_os
from zerotui.features.memory.verbs.common import SECTION
from zerotui.platform.paths import Paths
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Opt, Risk, verb

Json = Annotated[str, Opt("The request, as JSON.", "JSON", stdin=True)]
FromStdin = Annotated[bool, Opt("Read it from standard input, which is the default.")]

_contract_verb = partial(verb, section=SECTION, show=json.dumps, shortfall=documents.refusal, recorded=False)


def _request(payload: str) -> documents.Payload:
    if payload == "-":
        raise UsageError("Give the request as the payload.")
    return documents.parse(payload)


@_contract_verb("memory preflight", Risk.WRITES, EVERYONE.strict)
async def preflight(
    lifecycle: RunLifecycle,
    hooks: MemoryHooks,
    caller: Caller,
    /,
    payload: Json = "-",
    payload_stdin: FromStdin = False,
) -> schema.PreflightAnswer:
    """Before a run: classify its task, and return the block to add to its prompt. It fails open."""
    request = await trio.to_thread.run_sync(_request, payload)
    return await agent_os.preflight(lifecycle, caller, hooks.name_of(caller, "host"), request)


@_contract_verb("memory postflight", Risk.WRITES, EVERYONE.strict)
async def postflight(
    lifecycle: RunLifecycle,
    hooks: MemoryHooks,
    caller: Caller,
    /,
    payload: Json = "-",
    payload_stdin: FromStdin = False,
) -> schema.PostflightAnswer:
    """After a run: take its evidence, judge it, and queue what it may teach."""
    request = await trio.to_thread.run_sync(_request, payload)
    return await agent_os.postflight(lifecycle, caller, hooks.name_of(caller, "host"), request)


@verb(
    schema.CHECK_MEMORY,
    Risk.READS,
    EVERYONE.strict,
    section=SECTION,
    show=health.show,
    shortfall=health.failure,
    recorded=False,
)
async def doctor(
    memories: MemoryService, profiles: Profiles, paths: Paths, caller: Caller, /
) -> schema.MemoryHealth:
    """Check the store and the policies, and say which agents get lessons. Status 1 on a problem."""
    return await health.check(memories, profiles, paths, caller)


@verb("memory dashboard", Risk.READS, PEOPLE.strict, section=SECTION, recorded=False, runs="in caller")
async def dashboard(
    port: Annotated[
        int | None, Opt("By default 8790, or else any that is free.", "N"), Field(ge=0, le=65_535)
    ] = None,
    browse: Annotated[bool, Opt("Open it in your browser.", flag="--open")] = False,
) -> schema.DashboardOptions:
    """Serve a page that shows all of memory and can change none of it, until Ctrl+C."""
    return {"port": port, "open": browse}  # the calling process serves it
