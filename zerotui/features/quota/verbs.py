"""This verb lists each account's quota windows, with the contexts of its agents."""

import time
from collections.abc import Mapping

from zerotui.agents import cli_folders, processes
from zerotui.agents.limits.account_holds import AccountHolds
from zerotui.agents.limits.accounts import Account, account_of
from zerotui.agents.limits.quotas import Quotas
from zerotui.agents.profile import Profile
from zerotui.agents.profile_loader import Profiles
from zerotui.agents.quota_windows import QuotaWindow
from zerotui.config.config_file import Config
from zerotui.features.quota import wording
from zerotui.features.quota.schema import LIST_QUOTAS, PaneContext, QuotaRow
from zerotui.features.quota.service import Meters
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, Risk, verb
from zerotui.text.strings import iso_time, table

_Source = tuple[Profile, Mapping[str, str]]  # a profile, and an environment that says where its files are


def _startable(profiles: Profiles, config: Config, caller: Caller) -> dict[Account, _Source]:
    """Return the accounts that a CLI would be on if the caller started it, where it writes its windows."""
    own = caller.environment
    environments = [own, *({**own, **each.env} for each in config.settings.cli.values())]
    return {
        account_of(cli, environment): (profiles.by_name[cli], environment)
        for cli in cli_folders.quota_readers("windows_in_transcript")
        for environment in environments
    }


def _row(
    account: Account, window: QuotaWindow | None, panes: list[PaneContext], meters: Meters, limit: str | None
) -> QuotaRow:
    current = window if window and window.ends_at > time.time() else None
    note = "it has reset since its last use" if window else "its CLI has given none"
    return {
        "agent": account.profile_name,
        "window_minutes": window.window_minutes if window else None,
        "used_percent": current.used_percent if current else None,
        "resets_at": iso_time(current.resets_at) if current and current.resets_at else None,
        "seen_at": iso_time(window.seen_at) if window else None,
        "near_end": current is not None and meters.is_near_end(current.used_percent),
        "note": "" if current else note,
        "limit": limit,
        "account": account.label,
        "account_key": account.key,
        "panes": panes,
    }


def _used(percent: float | None, is_near_end: bool) -> str:
    return ("▲ " if is_near_end else "") + wording.percent(percent)


def _show(found: list[QuotaRow]) -> str:
    if not found:
        return f"{wording.NOTHING_KNOWN} `zerotui new --agent KIND` starts one."
    lines = [("ACCOUNT OR PANE", "METER", "USED", "")]
    for rows in wording.by_account(found):
        for row in rows:
            name = row["account"] if row is rows[0] else ""
            note = wording.window_note(row, rows)
            if row["seen_at"] and not row["note"]:
                note += f"; seen {wording.age(row['seen_at'])}"
            lines.append((name, wording.meter_of(row), _used(row["used_percent"], row["near_end"]), note))
        for pane in rows[0]["panes"]:
            used = _used(pane["percent"], pane["near_end"])
            lines.append((f"└ {pane['id']} {pane['name']}", "context", used, wording.context_note(pane)))
    return table(lines)


@verb(LIST_QUOTAS, Risk.READS, EVERYONE, section="Workbench", show=_show, recorded=False)
async def quota(
    meters: Meters, quotas: Quotas, holds: AccountHolds, profiles: Profiles, config: Config, caller: Caller, /
) -> list[QuotaRow]:
    """Say how much of each account's limits is used, as its CLI last said, and how full each context is."""
    await config.reload()
    running = meters.running()
    sources = _startable(profiles, config, caller)
    for account, agent in {account: agent for _, agent, account in running}.items():
        sources[account] = agent.profile, processes.environment_of(agent.pid)
    for account, (profile, environment) in sources.items():
        await quotas.search(account, profile, environment)

    account_in = {monitor.pane.id: account for monitor, _, account in running}
    panes: dict[Account, list[PaneContext]] = {account: [] for account in account_in.values()}
    for context in await meters.read_contexts(monitor for monitor, _, _ in running):
        panes[account_in[context["id"]]].append(
            {**context, "near_end": meters.is_near_end(context["percent"])}
        )

    found = []
    for account in sorted({*panes, *quotas.accounts()}, key=lambda each: (each.label, each.key)):
        windows = quotas.windows_of(account) or (None,)
        limit = held[1].summary if (held := holds.on(account)) else None
        found += [_row(account, window, panes.get(account, []), meters, limit) for window in windows]
    return found
