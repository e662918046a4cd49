"""What `memory doctor` finds: the store, the policies, and which agents get lessons."""

from typing import Any

import trio

from zerotui.agents import integration
from zerotui.agents.catalog import Profiles
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.paths import Paths
from zerotui.core.text import table
from zerotui.memory import documents, querying
from zerotui.memory.bank import Bank
from zerotui.memory.policies import RECALLABLE
from zerotui.memory.rows import MIGRATIONS
from zerotui.memory.service import Memories


def _census(bank: Bank) -> dict[str, Any]:
    def by(column: str, name: str) -> dict[str, int]:
        return dict(bank.query(f"SELECT {column}, count(*) FROM {name} GROUP BY 1"))

    statuses, kinds = by("status", "memories"), by("kind", "reviews")
    return {
        "schema": {"expected": len(MIGRATIONS), "installed": bank.database.pragma("user_version")},
        "memories": {
            "total": sum(statuses.values()),
            "recallable": sum(statuses.get(name, 0) for name in RECALLABLE),
            "by_status": statuses,
        },
        "reviews": {"pending": sum(kinds.values()), "by_kind": kinds},
        "observations": by("host", "turns"),
        "pending_postflight": {
            "outstanding": bank.column("SELECT count(*) FROM turns WHERE ended IS NULL")[0]
        },
        "notes": by("kind", "notes"),
        "cycles": by("iif(closed IS NULL, 'open', verdict)", "cycles"),
    }


def _reach(profiles: Profiles, paths: Paths, caller: Caller) -> dict[str, str]:
    """How each CLI gets its lessons. It blocks."""
    found = {}
    for profile in (each for each in profiles.by_name.values() if each.takes_context):
        parts = [part for part in profile.config if part.hooks or part.text]
        try:
            is_hooked = all(
                integration.Target(profile, p, paths.connector, caller.environment).is_installed()
                for p in parts
            )
        except ZerotuiError:
            is_hooked = False
        if is_hooked or all(part.flag for part in parts):
            found[profile.name] = "in each prompt" + ", if zerotui launches it" * (not is_hooked)
        else:
            found[profile.name] = f"not in its prompts yet. Run `zerotui integrate install {profile.name}`"
    return found


async def check(memories: Memories, profiles: Profiles, paths: Paths, caller: Caller) -> dict[str, Any]:
    await memories.config.reload()
    try:
        await memories.read_vault()
        census, problems = await memories.use(_census), [*memories.policies.problems]
    except ZerotuiError as error:
        census, problems = {}, [str(error)]
    problems += memories.vault_problems if memories.vault else ()
    return {
        "ok": not problems,
        "status": "FAIL" if problems else "READY",
        "enabled": memories.is_on,
        "contract_version": documents.VERSIONS[-1],
        "supported_versions": list(documents.VERSIONS),
        "paths": {"database": str(memories.path), "policies": str(memories.policies.path)}
        | ({"basic-memory": memories.vault} if memories.vault else {}),
        "features": {"graph": querying.is_installed()},
        "hosts": await trio.to_thread.run_sync(_reach, profiles, paths, caller),
        "problems": problems,
        **census,
    }


def show(found: dict[str, Any]) -> str:
    def counted(numbers: dict[str, int]) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in numbers.items()) or "none"

    rows = [("memory", "on" if found["enabled"] else "off"), *found["paths"].items()]
    if "memories" in found:
        rows += [
            ("memories", counted(found["memories"]["by_status"])),
            ("reviews", counted(found["reviews"]["by_kind"])),
        ]
        rows += [
            ("runs", counted(found["observations"])),
            *((name, counted(found[name])) for name in ("notes", "cycles")),
        ]
    rows += [
        ("Cypher", "ready" if found["features"]["graph"] else "needs the graph extra"),
        *found["hosts"].items(),
    ]
    return table(rows)


def failure(found: dict[str, Any]) -> ZerotuiError | None:
    return None if found["ok"] else ZerotuiError("\n".join(found["problems"]))
