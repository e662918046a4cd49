"""These verbs show the state of memory as a whole: the doctor's check, and the dashboard."""

from typing import Annotated

import trio
from pydantic import Field

from zerotui.agents.cli_config import installer
from zerotui.agents.profile_loader import Profiles
from zerotui.errors import ZerotuiError
from zerotui.features.memory.agent_os import documents
from zerotui.features.memory.policies import RECALLABLE
from zerotui.features.memory.schema import CHECK_MEMORY, Census, DashboardOptions, MemoryHealth
from zerotui.features.memory.service import MemoryService
from zerotui.features.memory.storage.rows import MIGRATIONS
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.features.memory.verbs.common import SECTION
from zerotui.platform import pip_extras
from zerotui.platform.paths import Paths
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Opt, Risk, verb
from zerotui.text.strings import table

Port = Annotated[int | None, Opt("By default 8790, or else any that is free.", "N"), Field(ge=0, le=65_535)]
Browse = Annotated[bool, Opt("Open it in your browser.", flag="--open")]


def _census(db: Transaction) -> Census:
    def by(column: str, name: str) -> dict[str, int]:
        return dict(db.query(f"SELECT {column}, count(*) FROM {name} GROUP BY 1"))

    statuses = by("status", "memories")
    kinds = by("kind", "reviews")
    return {
        "schema": {"expected": len(MIGRATIONS), "installed": db.database.pragma("user_version")},
        "memories": {
            "total": sum(statuses.values()),
            "recallable": sum(statuses.get(name, 0) for name in RECALLABLE),
            "by_status": statuses,
        },
        "reviews": {"pending": sum(kinds.values()), "by_kind": kinds},
        "observations": by("host", "turns"),
        "pending_postflight": {"outstanding": db.column("SELECT count(*) FROM turns WHERE ended IS NULL")[0]},
        "notes": by("kind", "notes"),
        "cycles": by("iif(closed IS NULL, 'open', verdict)", "cycles"),
    }


def _delivery(profiles: Profiles, paths: Paths, caller: Caller) -> dict[str, str]:
    """Return how each agent CLI gets its lessons. This call blocks."""
    found = {}
    for profile in (each for each in profiles.by_name.values() if each.takes_context):
        parts = [part for part in profile.config if part.hooks or part.text]
        try:
            files = (installer.SettingsFile(profile, x, paths.connector, caller.environment) for x in parts)
            is_hooked = all(file.is_installed() for file in files)
        except ZerotuiError:
            is_hooked = False
        if is_hooked:
            found[profile.name] = "in each prompt"
        elif all(part.flag for part in parts):
            found[profile.name] = "in each prompt, if zerotui launches it"
        else:
            found[profile.name] = f"not in its prompts yet. Run `zerotui integrate install {profile.name}`"
    return found


def _show_health(found: MemoryHealth) -> str:
    def counted(numbers: dict[str, int]) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in numbers.items()) or "none"

    rows = [("memory", "on" if found["enabled"] else "off"), *found["paths"].items()]
    if "memories" in found:
        rows += [
            ("memories", counted(found["memories"]["by_status"])),
            ("reviews", counted(found["reviews"]["by_kind"])),
            ("runs", counted(found["observations"])),
            ("notes", counted(found["notes"])),
            ("cycles", counted(found["cycles"])),
        ]
    rows.append(("Cypher", "ready" if found["features"]["graph"] else "needs the graph extra"))
    return table([*rows, *found["hosts"].items()])


def _failure(found: MemoryHealth) -> ZerotuiError | None:
    return None if found["ok"] else ZerotuiError("\n".join(found["problems"]))


@verb(
    CHECK_MEMORY,
    Risk.READS,
    EVERYONE.strict,
    section=SECTION,
    show=_show_health,
    shortfall=_failure,
    recorded=False,
)
async def doctor(memories: MemoryService, profiles: Profiles, caller: Caller, /) -> MemoryHealth:
    """Check the store and the policies, and say which agents get lessons. Status 1 on a problem."""
    await memories.config.reload()
    try:
        await memories.read_vault()
        census = await memories.use(_census)
        problems = [*memories.policies.problems]
    except ZerotuiError as error:
        census = Census()
        problems = [str(error)]
    files = {"database": str(memories.path), "policies": str(memories.policies.path)}
    if memories.vault:
        files["basic-memory"] = memories.vault
        problems += memories.vault_problems
    return {
        "ok": not problems,
        "status": "FAIL" if problems else "READY",
        "enabled": memories.is_on,
        "contract_version": documents.VERSIONS[-1],
        "supported_versions": list(documents.VERSIONS),
        "paths": files,
        "features": {"graph": pip_extras.is_installed("graph")},
        "hosts": await trio.to_thread.run_sync(_delivery, profiles, memories.paths, caller),
        "problems": problems,
        **census,
    }


@verb("memory dashboard", Risk.READS, PEOPLE.strict, section=SECTION, recorded=False, runs="in caller")
async def dashboard(port: Port = None, browse: Browse = False) -> DashboardOptions:
    """Serve a page that shows all of memory and can change none of it, until Ctrl+C."""
    return {"port": port, "open": browse}  # the calling process serves it
