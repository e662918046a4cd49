"""A yes grants the least, and the person sees all that is asked, and who asks."""

from pathlib import Path

import pytest

from tests.support import fakes
from tests.support.waiting import until, until_equal
from zerotui.agents.detection.dialogs import AgentDialog
from zerotui.agents.detection.screen_rules import ScreenReading, ScreenText
from zerotui.agents.detection.tool_requests import ToolRequest, request_shown
from zerotui.agents.profile_loader import load_profiles
from zerotui.terminal.emulator import Emulator

AUTO, MANUAL = "Yes, and use auto mode", "Yes, manually approve edits"
PROFILES, _ = load_profiles(Path("no-such-folder"))


def asks(home, agent: fakes.Fake, prompt: str, words: str) -> dict:
    """Have the agent open a dialog, and return its item once that has options and these words."""
    home.run("send", agent.name, prompt, "--wait")
    return until(
        lambda: next((i for i in home.json("inbox") if i["options"] and words in i["question"]), None),
        lambda: home.json("inbox"),
    )


@pytest.mark.parametrize(
    ("options", "least"),
    [
        ((AUTO, MANUAL, "Tell Claude what to change"), MANUAL),
        (("Yes, clear context and auto-accept edits (shift+tab)", "Yes, auto-accept edits", MANUAL), MANUAL),
        (("Yes, clear context and manually approve edits", "No"), None),
        (("Yes, and always allow access to /tmp/demo from this project", "Yes", "No"), "Yes"),
        (("Yes, and don't ask again for these files (a)", "Yes, proceed (y)"), "Yes, proceed (y)"),
        (("Yes, clear context and implement", "Yes, implement this plan"), "Yes, implement this plan"),
        (("Allow for this session", "Allow once", "Allow for all future sessions"), "Allow once"),
        (("Yes, automatically accept edits", "Yes, manually accept edits"), "Yes, manually accept edits"),
        (("Trust parent folder (tmp)", "Trust folder (auto-all)", "Don't trust"), "Trust folder (auto-all)"),
        (
            ("Allow  Always run this tool", "Allow  Run the tool and continue"),
            "Allow  Run the tool and continue",
        ),
        (("Yes", "Yes, just this once"), "Yes, just this once"),
        (("Yes, deploy", "No"), "Yes, deploy"),
        (("Allow always", "Reject"), None),
        (("Yes (always)", "No"), None),
        (("Allow for 1 hour", "No"), None),
        (("Yes, and enable turbo", "No"), None),
        (("Yes, disable the sandbox", "No"), None),
        (("Approve this command prefix", "Deny"), None),
        (("Yes, an…", "No"), None),
        (("Yes, to staging", "Yes, to production"), None),
    ],
)
def test_a_plain_yes_grants_the_least_in_any_order(options, least):
    for ordered in (options, options[::-1]):
        chosen = AgentDialog("Proceed?", "", ordered).approval
        assert (None if chosen is None else ordered[chosen]) == least


def test_a_plain_yes_does_not_confirm_a_lasting_one():
    assert AgentDialog("△ Always allow\nThis will allow bash", "", ("Confirm", "Cancel")).approval is None


@pytest.mark.long
def test_approve_picks_the_least_or_lists_the_options(home):
    agent = fakes.start(home, "agent")
    asks(home, agent, f"offer {AUTO}|{MANUAL}|No", "proceed")
    home.run("approve", "agent")
    assert agent.choices() == [MANUAL]
    asks(home, agent, f"offer {AUTO}|Yes, clear context|No", "proceed")
    refusal = home.fails(3, "approve", "agent")
    assert "zerotui answer z1 NUMBER" in refusal
    assert f"1. {AUTO}\n  2. Yes, clear context\n  3. No" in refusal
    assert (agent.choices(), agent.state()) == ([MANUAL], "blocked")


@pytest.mark.long
def test_the_inbox_has_all_of_a_request_that_does_not_fit_in_its_pane(home):
    agent = fakes.start(home, "agent", pane=("--size", "100x50"))
    for file in ("first.txt", "second.txt"):
        item = asks(home, agent, f"write {file} 119", f"create {file}")
        written = [
            line for line in item["question"].split("\n") if line.startswith("line") or "line " in line
        ]
        assert written == [f"line {n} of {file}" for n in range(1, 120)]
        assert f"line 1 of {file}" in home.run("inbox")
        home.run("deny", "agent", "--expect", item["question"])

    # A new server has not heard the hook.
    asks(home, agent, "write third.txt 119", "create third.txt")
    home.run("server", "restart")
    (item,) = until(lambda: [each for each in home.json("inbox") if each["options"]])
    assert item["question"].startswith("[Partial: ")
    assert item["summary"].startswith("[partial] ")


@pytest.mark.parametrize(
    ("profile", "screen", "sign"),
    [
        ("claude", " 119 line 119\n Do you want to create a?\n ❯ 1. Yes\n   2. No", ""),
        ("claude", " 119 x\n Create a?\n ❯ 1. Yes\n   2. No\n ↑ 103 more lines", "↑ 103 more lines"),
        ("claude", f"{'▔' * 20}\n   step 14      ↓\n   Proceed?\n   ❯ 1. Yes\n     2. No", "↓"),
        ("claude", f" 119 x\n Create a?\n ❯ 1. Yes\n   2. No\n{'─' * 20} A name ─", ""),
        ("claude", f"{'─' * 20}\n Proceed?\n ❯ 1. Yes\n   2. No", None),
        (
            "codex",
            "  Would you like to run it?\n  $ a\n  [… 127 lines] ^a view all\n› 1. Yes",
            "[… 127 lines]",
        ),
        ("gemini", "╭──╮\n│ ... first 104 lines hidden\n│ ● 1. Allow once\n╰──╯", "first 104 lines hidden"),
        ("gemini", "│ 119 line 119\n│ ● 1. Allow once\n╰──╯", ""),
        ("gemini", "╭──╮\n│ Apply?\n│ ● 1. Allow once\n╰──╯", None),
        ("generic", "rm -r one\nrm -r two\nRun these? [y/N]", ""),
        ("generic", "Hello\n\nRun make? [y/N]", None),
    ],
)
def test_a_dialog_that_may_not_be_whole_is_known_for_that(profile, screen, sign):
    emulator = Emulator(80, 24)
    emulator.feed(screen.replace("\n", "\r\n").encode())
    assert ScreenReading(ScreenText(emulator), PROFILES[profile]).dialog.cut == sign


def test_a_dialog_rule_that_times_out_does_not_leave_an_agent_idle(tmp_path):
    box = "[box]\npattern = '^> ?(?P<text>.*)'\nmeans_idle = true"
    (tmp_path / "slow.toml").write_text(f"{box}\n[[rules]]\nstate = 'blocked'\nscreen = '(x|xx)+[yz]'")
    emulator = Emulator(80, 24)
    emulator.feed(b"x" * 70 + b"\r\n> ")
    reading = ScreenReading(ScreenText(emulator), load_profiles(tmp_path)[0]["slow"])
    assert (reading.state, len(reading.too_slow)) == ("unknown", 1)


def test_a_dialog_is_never_shown_with_another_calls_request():
    def write(path: str, start: str) -> ToolRequest:
        return ToolRequest({"file_path": path, "content": f"{start}\nthe same end"})

    dialog = AgentDialog("2 the same end\nDo you want to create notes.txt?", "", ("Yes", "No"), cut="")
    notes, other = write("/p/notes.txt", "harmless"), write("/p/other.txt", "harmless")
    assert request_shown([other, notes], dialog, "") is request_shown([notes, other], dialog, "") is notes
    assert request_shown([other], dialog, "") is None
    assert request_shown([notes, write("/p/notes.txt", "harmful")], dialog, "") is None


@pytest.mark.long
def test_a_request_for_a_grant_has_the_whole_command(home):
    agent = fakes.start(home, "agent")
    agent.sh(f"zerotui new -- bash -c 'echo {'x' * 1500}\nrm -r the-end'")
    (item,) = home.json("inbox")
    assert f"{'x' * 1500}\\nrm -r the-end" in item["question"]
    assert (item["summary"][-1], item["workspace"]) == ("…", "project")
    assert "something else" in home.fails(3, "approve", item["id"], "--expect", "echo harmless")


@pytest.mark.long
def test_rows_toasts_and_pickers_name_the_workspace_and_a_long_request_scrolls(home, attach):
    fakes.install_as_claude(home)
    home.shell("mine", "--focus")
    outer = attach()
    for workspace in ("api", "web"):
        (folder := home.root / workspace).mkdir()
        home.run("workspace", "add", folder)
        log = home.root / f"{workspace}.jsonl"
        home.run("new", "--agent", "claude", "--", "claude", "--report", "--log", log, cwd=folder)
        home.run("send", f"{workspace}/claude", f"write {workspace}.txt 119", "--wait")
        outer.see(f"{workspace}/claude: blocked")
    assert [(i["workspace"], i["name"]) for i in home.json("inbox")] == [("api", "claude"), ("web", "claude")]
    assert "WORKSPACE" in home.run("inbox")

    outer.command("i")
    assert outer.see("api/claude blocked")[1] < outer.see("web/claude blocked")[1]
    for words in ("line 1 of api.txt", "more lines: pgdn", "3 No"):
        outer.see(words)
    outer.type("\x1b[6~" * 40)
    outer.see("line 119 of api.txt")
    outer.miss("more lines")
    outer.type("j")
    outer.see("line 1 of web.txt")
    outer.type("q")
    outer.miss("Inbox")
    home.run("send", "web/claude", "later")
    outer.command("q")
    outer.see("web/claude ← later")


@pytest.mark.long
def test_lost_messages_bury_no_question_and_can_be_dismissed_together(home, attach):
    gone, asker = fakes.start(home, "gone"), fakes.start(home, "asker")
    gone.stall()
    with home.connect() as raw:
        for number in range(30):
            assert raw.call("send", target="gone", text=f"task {number}")["type"] == "result"
    home.run("close", "gone")
    until_equal(lambda: len(home.json("inbox")), 30)
    asker.block()
    assert home.json("inbox")[0]["name"] == "asker"
    outer = attach("asker")
    outer.command("i")
    outer.see("run: touch made")
    outer.type("j")
    outer.see("D all 30")
    outer.type("D")
    outer.see("Dismiss 30 undelivered messages?")
    outer.type("y")
    until_equal(lambda: [item["name"] for item in home.json("inbox")], ["asker"])
