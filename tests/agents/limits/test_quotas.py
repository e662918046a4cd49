"""What is known of each account's windows."""

import math
import os
import time
from contextlib import closing

import pytest
import trio

from tests.support.quota_records import codex_window, put_codex_windows, status_line
from zerotui.agents.limits.accounts import Account
from zerotui.agents.limits.quotas import Quotas
from zerotui.agents.profile_loader import load_profiles
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults
from zerotui.runtime.store import Store

ACCOUNT = Account("cli:1", "cli")
SOON = int(time.time()) + 7200
LATER = SOON + 86_400


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "state.db", Faults(Bus()))) as store:
        yield store


@pytest.fixture
def quotas(store):
    return Quotas(store)


@pytest.fixture
def codex(tmp_path):
    return load_profiles(tmp_path)[0]["codex"]


def numbers(quotas):
    return [each[:3] for each in quotas.windows_of(ACCOUNT)]


def test_windows_are_named_by_their_minutes_and_the_latest_full_one_counts(quotas, codex, tmp_path):
    path = put_codex_windows(tmp_path, codex_window(10_080, 17, LATER), codex_window(300, 100, SOON))
    trio.run(quotas.refresh, ACCOUNT, codex, 0, str(path))
    assert numbers(quotas) == [(300, 100, SOON), (10_080, 17, LATER)]
    assert quotas.full_until(ACCOUNT) == SOON
    put_codex_windows(tmp_path, codex_window(10_080, 100, LATER), codex_window(300, 100, SOON))
    trio.run(quotas.refresh, ACCOUNT, codex, 0, str(path))
    assert quotas.full_until(ACCOUNT) == LATER
    assert quotas.full_until(Account("cli:2", "cli")) is None


@pytest.mark.parametrize(
    "window", [(99.9, SOON), (100, 1000), (100, None), (100, SOON * 1000), (100, math.inf)]
)
def test_a_window_with_room_or_with_no_reset_ahead_is_not_full(quotas, window):
    quotas.take_hook(ACCOUNT, status_line(five_hour=window))
    assert numbers(quotas)
    assert quotas.full_until(ACCOUNT) is None


@pytest.mark.parametrize(
    "odd", [math.nan, math.inf, -1, pytest.param(10**400, id="huge"), None, True, "50", [], {}]
)
def test_numbers_that_make_no_sense_are_passed_over(quotas, codex, tmp_path, odd):
    quotas.take_hook(ACCOUNT, status_line(five_hour=(odd, SOON)))
    quotas.take_hook(ACCOUNT, {"rate_limits": odd, "session_id": odd})
    quotas.take_hook(ACCOUNT, {"rate_limits": {"five_hour": odd}})
    assert quotas.accounts() == []
    put_codex_windows(tmp_path, codex_window(300, 42, odd), odd)
    path = put_codex_windows(tmp_path, codex_window(odd, 1, SOON), codex_window(300, odd, SOON))
    trio.run(quotas.refresh, ACCOUNT, codex, 0, str(path))
    assert numbers(quotas) == [(300, 42, None)]


def test_the_last_entry_about_the_whole_account_counts_in_whichever_file(quotas, codex, tmp_path):
    put_codex_windows(tmp_path, codex_window(300, 50, SOON), name="newer", age=10)
    older = put_codex_windows(tmp_path, codex_window(300, 10, SOON), name="older", age=20)
    put_codex_windows(tmp_path, codex_window(300, 100, SOON), name="older", limit_id="codex_spark")
    put_codex_windows(tmp_path, None, name="older")
    os.mkfifo(older.with_name("rollout-pipe.jsonl"))
    trio.run(quotas.search, ACCOUNT, codex, {"CODEX_HOME": str(tmp_path)})
    for path in (older, older.with_name("rollout-pipe.jsonl"), tmp_path / "gone", "\0"):
        trio.run(quotas.refresh, ACCOUNT, codex, 0, str(path))
    assert numbers(quotas) == [(300, 50, SOON)]


def test_an_idle_sessions_old_numbers_replace_no_newer_ones(quotas):
    changes = []
    quotas.changed.listeners.add(lambda: changes.append(numbers(quotas)[0][1]))
    for session, percent in [("idle", 10), ("busy", 60), ("idle", 10), ("busy", 60), ("unheard of", 30)]:
        quotas.take_hook(ACCOUNT, status_line(session, five_hour=(percent, SOON)))
    quotas.take_hook(ACCOUNT, status_line("busy", five_hour=(5, SOON)))  # as after a change of plan
    assert changes == [10, 60, 5]


def test_windows_outlast_the_server(quotas, store):
    quotas.take_hook(ACCOUNT, status_line(five_hour=(100, SOON), seven_day=(20, LATER)))
    trio.run(quotas.catch_up)
    second = Quotas(store)
    second.take_hook(Account("cli:2", "other"), status_line(five_hour=(1, SOON)))
    trio.run(second.catch_up)
    third = Quotas(store)
    trio.run(third.load)
    assert third.full_until(ACCOUNT) == SOON
    assert sorted(each.label for each in third.accounts()) == ["cli", "other"]
