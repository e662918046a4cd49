"""This service says which accounts are at a limit, by the limits that their agents have met."""

import time
from dataclasses import dataclass

from zerotui.agents.limits.accounts import Account
from zerotui.agents.limits.quotas import Quotas
from zerotui.mux.pane import Pane
from zerotui.mux.pane_record import UsageLimit
from zerotui.mux.service import Mux
from zerotui.platform.deadlines import deadline

_TRY_SECONDS = deadline("limit_back_off", 60.0) / 2


@dataclass(eq=False)
class AccountHolds:
    """One agent's limit holds back new prompts for all the agents on its account."""

    _mux: Mux
    _quotas: Quotas

    def on(self, account: Account, *, may_try: bool = False) -> tuple[Pane, UsageLimit] | None:
        """Return a limit that holds the account, with the pane in which it was met.

        A try before any known reset is likely to be refused, so it holds on for all but those who try.
        """
        now = time.time()
        for pane in self._mux.tree.panes.values():
            limit = pane.record.limit
            if not (limit and limit.account == account.key and limit.holds_account):
                continue
            if (
                limit.retry_at is None
            ):  # spent credit has no end, so it holds only while the inbox tells of it
                is_hidden = pane.record.successor or limit.is_dismissed
                is_holding = pane.alive and pane.status.agent is not None and not is_hidden
            else:
                is_guess = limit.resets_at is None or limit.resets_at > now
                is_holding = not limit.is_due or (
                    is_guess and not may_try and now < limit.retry_at + _TRY_SECONDS
                )
            if is_holding:
                return pane, limit
        return None

    def has_headroom(self, account: Account) -> bool:
        """Return whether an account is likely to take a prompt, by its limits and its meters."""
        return self.on(account) is None and self._quotas.full_until(account) is None

    def note_headroom(self, account: Account, moment: float) -> None:
        """Take in that a prompt from that moment was answered, which outdates the limits met before it."""
        for pane in self._mux.tree.panes.values():
            limit = pane.record.limit
            if limit and limit.account == account.key and limit.holds_account and limit.since < moment:
                limit.holds_account = False
                if limit.resets_at is None and not limit.is_lifted:
                    limit.retry_at = time.time()
                self._mux.changed.fire()
