"""These verbs serve other programs: Agent OS's contract, the doctor's check and the dashboard."""

import json
from functools import partial
from typing import Annotated

import trio
from pydantic import Field

from zerotui.agents.catalog import Profiles
from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError
from zerotui.core.paths import Paths
from zerotui.core.verbs import EVERYONE, PEOPLE, Opt, Risk, verb
from zerotui.memory import contract, documents, health, schema
from zerotui.memory.flights import RunLifecycle
from zerotui.memory.hosts import MemoryHooks
from zerotui.memory.service import MemoryService
from zerotui.memory.verbs.fields import SECTION

Json = Annotated[str, Opt("The request, as JSON.", "JSON", stdin=True)]
FromStdin = Annotated[bool, Opt("Read it from standard input, which is the default.")]

_contract_verb = partial(verb, section=SECTION, show=json.dumps, shortfall=documents.refusal, recorded=False)


def _request(payload: str) -> documents.Payload:
    if payload == "-":
        raise UsageError("Give the request as the payload.")
    return documents.parse(payload)


@_contract_verb("memory preflight", Risk.WRITES, EVERYONE)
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
    return await contract.preflight(lifecycle, caller, hooks.name_of(caller, "host"), request)


@_contract_verb("memory postflight", Risk.WRITES, EVERYONE)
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
    return await contract.postflight(lifecycle, caller, hooks.name_of(caller, "host"), request)


@verb(
    schema.CHECK_MEMORY,
    Risk.READS,
    EVERYONE,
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


@verb("memory dashboard", Risk.READS, PEOPLE, section=SECTION, recorded=False)
async def dashboard(
    port: Annotated[
        int | None, Opt("By default 8790, or else any that is free.", "N"), Field(ge=0, le=65_535)
    ] = None,
    browse: Annotated[bool, Opt("Open it in your browser.", flag="--open")] = False,
) -> schema.DashboardOptions:
    """Serve a page that shows all of memory and can change none of it, until Ctrl+C."""
    return {"port": port, "open": browse}  # the calling process serves it
