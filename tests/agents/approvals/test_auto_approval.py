"""Auto-approval says yes only to whole commands that are on the allow-list."""

import shlex

import pytest

from tests.support import fakes
from tests.support.waiting import until_equal
from zerotui.agents.approvals.auto_approval import is_allowed


def test_auto_approval_is_off_by_default_limited_cancellable_and_logged(home):
    agent, other = fakes.start(home, "agent"), fakes.start(home, "other")
    assert "allow-list is empty" in home.fails(3, "auto-approve", "agent", "on")
    home.run("config", "set", "auto_approve", "echo *")
    home.run("config", "set", "auto_approve_seconds", 0.2)
    home.run("auto-approve", "agent", "on")
    other.block("echo elsewhere")
    assert home.run("ask", "agent", "run echo fine") == "fine\nstatus 0"
    assert "Auto-approved in agent: echo fine" in (home.state / "server.log").read_text()

    def countdowns() -> list[bool]:
        return [item["approves_at"] is not None for item in home.json("inbox") if item["options"]]

    home.run("config", "set", "auto_approve_seconds", 60)
    agent.block("echo a; touch b")
    until_equal(countdowns, [False, False])
    for cancel in (("dismiss", "agent"), ("key", "agent", "down"), ("auto-approve", "agent", "off")):
        home.run("deny", "agent")
        agent.block("echo counted")
        until_equal(countdowns, [False, True])
        home.run(*cancel)
        until_equal(countdowns, [False, False])
    assert (agent.choices(), other.choices()) == (["Yes", "No", "No", "No"], [])


@pytest.mark.long
def test_auto_approval_picks_the_option_that_grants_the_least(home):
    home.configure('auto_approve = ["true", "git status"]\nauto_approve_seconds = 0.1')
    agent = fakes.start(home, "agent")
    home.run("auto-approve", "agent", "on")
    home.run("ask", "agent", "offer Yes, and never ask again|Yes|No")
    assert agent.choices() == ["Yes"]


@pytest.mark.long
def test_auto_approval_leaves_a_dialog_that_the_screen_may_have_cut(home):
    home.configure('auto_approve = ["true", "git status"]\nauto_approve_seconds = 60')
    rows = ["  △ Permission required", "    # Shell command", "", "  $ git status", *[""] * 8]
    for name, shown in (("whole", rows[:6]), ("cut", rows)):
        screen = "".join(f"  ┃{row}\n" for row in (*shown, "   Allow once   Allow always   Reject", ""))
        home.script(name, f"printf %s {shlex.quote(screen)}; exec sleep 300", "--agent", "opencode")
        home.run("wait", name, "--until", "blocked")
        home.run("auto-approve", name, "on")
    counting = {item["name"]: bool(item["approves_at"]) for item in home.json("inbox")}
    assert counting == {"whole": True, "cut": False}


PATTERNS = ["git status", "git diff *", "pytest tests/*"]


@pytest.mark.parametrize(
    "command", ["git  status", "git diff", "git diff -- 'a b'", "pytest tests/test_x.py"]
)
def test_the_allow_list_matches_word_by_word(command):
    assert is_allowed(command, PATTERNS)


def test_the_allow_list_lets_nothing_else_through():
    tails = [
        "; rm x",
        "&& rm x",
        "| sh",
        "> x",
        "$(rm x)",
        "`rm x`",
        "\nrm x",
        "<(rm x)",
        "…",
        "'open",
        "\\",
        "$X",
    ]
    commands = [f"git diff {tail}" for tail in tails]
    commands += [
        "",
        "git",
        "git status -s",
        "git difftool",
        "X=1 git diff",
        "pytest tests/../x",
        "pytest tests/a b",
    ]
    assert [command for command in commands if is_allowed(command, PATTERNS)] == []


@pytest.mark.parametrize("path", ["tests/'..'/x", 'tests/."."/x'])
def test_quotes_hide_no_way_up_from_the_allow_list(path):
    assert not is_allowed(f"pytest {path}", ["pytest tests/*"])
