"""Text never answers a menu or a question that it was not written for, in programs that are no agents."""

import shlex
import sys

import pytest

from tests.support import fakes, needs
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long

DIALOGS = {
    "numbered": "Do you want to run this command?\r\n❯ 1. Yes\r\n  2. No\r\n",
    "keys": "Approve tool call?\r\n\r\n  [y] Approve   [n] Deny\r\n",
}


def statuses(home):
    return [(each["status"], each["reason"]) for each in home.json("queue", "ls", "--all")]


def from_the_dock(home, target, text):
    with home.connect() as dock:
        assert dock.call("chat", targets=[target], text=text)["value"] == []


@pytest.mark.parametrize("dialog", DIALOGS)
def test_a_send_waits_at_the_menu_of_an_agent_that_nothing_recognises(dialog, home):
    program = home.logger("odd", "\x1b[?2004h" + DIALOGS[dialog])
    assert "menu" in home.run("send", "odd", "run the tests")
    home.fails(124, "ask", "odd", "yes", "--timeout", 0.5)
    home.run("send", "odd", "--raw", "2")
    home.run("key", "odd", "enter")
    program.expect(b"2\r")


def test_a_message_goes_in_once_the_menu_has_closed_and_never_to_the_shell(home):
    script = f"stty raw; printf {shlex.quote(DIALOGS['numbered'])}; head -c1; clear; stty sane; head -1 > got"
    home.shell("mine")
    for answer, expected in (("1", "touch ran\n"), ("\x03", None)):
        (home.folder / "menu.sh").write_text(script)
        home.run("send", "mine", "clear; bash menu.sh" + " --again" * (expected is None))
        home.wait("mine", "2. No")
        assert "menu" in home.run("send", "mine", "touch ran")
        if expected:
            home.run("key", "mine", answer)
            until_equal(
                lambda: (home.folder / "got").exists() and (home.folder / "got").read_text(), expected
            )
            home.wait("mine", r"\$ $")
        else:
            next(each for each in home.processes() if "--again" in each.cmdline()).kill()
    until_equal(lambda: statuses(home), [("failed", "its program has left")])
    assert not (home.folder / "ran").exists()


def test_a_dialog_of_an_unknown_look_gets_no_enter(home):
    program = home.logger("odd", "\x1b[?2004h\x1b[?25lWipe the cluster\r\n")
    assert "Enter was not pressed" in home.fails(4, "send", "odd", "run the tests")
    program.expect(b"\x1b[200~run the tests\x1b[201~")


def test_a_sentence_does_not_answer_a_question_that_takes_one_key(home):
    home.script("ask", "read -n1 -p 'Delete everything? [y/N] ' key; echo; echo got $key; sleep 99")
    home.wait("ask", "y/N")
    assert "question" in home.run("send", "ask", "you may go on")
    home.run("queue", "rm", "m1")
    home.run("send", "ask", "n")
    home.wait("ask", "got n")


@pytest.mark.parametrize(
    "question", ["getpass.getpass()", "input('Delete everything? [y/N] ')", "input('Branch: ')"]
)
def test_only_a_persons_own_send_answers_a_line_prompt(question, home):
    code = f"import getpass\nprint('first', {question})\nwhile True: print('then', input('> '))"
    home.run("new", "--name", "tool", "--", sys.executable, "-c", code)
    home.wait("tool", r"[:\]] $")
    home.run("automation", "create", "every 1s", "tool", "yes")
    with home.connect() as voice:
        voice.call("dictate", target="tool", text="spoken")
    until(lambda: "question" in home.json("automation", "ls")[0]["reason"])
    assert statuses(home) == [("queued", "it waits for an answer to a question")]
    assert home.run("send", "tool", "mine") == "delivered"
    home.wait("tool", r"first mine\n> spoken")
    home.run("key", "tool", "enter")
    home.wait("tool", "then yes")


def test_a_question_from_the_shell_itself_holds_the_dock_and_agents(home):
    home.shell("mine")
    peer = fakes.start(home, "peer")
    home.run("grant", "peer")
    home.run("send", "mine", "read -p 'Delete everything? [y/N] ' answer; echo \"got $answer.\"")
    home.wait("mine", r"^Delete everything")
    from_the_dock(home, "mine", "echo $((1 + 1))")
    assert "question" in peer.sh("zerotui send mine 'echo $((2 + 2))'")
    home.run("send", "mine", "n")
    home.wait("mine", r"(?s)got n\..*^2$.*^4$")


@pytest.mark.parametrize(
    "keys", ["echo half", "\x1b[A", "echo 'open\r"], ids=["typed", "recalled", "continued"]
)
def test_a_dock_message_waits_for_a_half_typed_line(keys, home, attach):
    home.shell("mine", "--focus")
    home.run("ask", "mine", "history -s echo half")
    outer = attach()
    outer.type(keys)
    home.wait("mine", r"^(\$ echo half|> )$")
    outer.command("aecho $((6 * 7))\r")
    until_equal(lambda: statuses(home), [("queued", "there is a half-typed line")])
    home.run("key", "mine", "ctrl+c")
    home.wait("mine", "^42$")


def test_a_dock_message_waits_for_a_half_typed_line_in_a_repl(home):
    home.run("new", "--name", "repl", "--", sys.executable, "-q")
    home.wait("repl", ">>> $")
    home.run("send", "repl", "--raw", "1 + ")
    home.wait("repl", r"1 \+ $")
    from_the_dock(home, "repl", "6 * 7")
    assert statuses(home) == [("queued", "there is a half-typed line")]
    home.run("key", "repl", "1", "enter")
    home.wait("repl", r"(?s)^2$.*^42$")


def test_a_script_builds_a_line_in_parts_but_does_not_join_a_persons(home, attach):
    home.shell("mine", "--focus")
    home.run("send", "mine", "--no-enter", "echo $((6 *")
    assert home.run("send", "mine", " 7))") == "delivered"
    home.wait("mine", "^42$")
    attach().type("rm -r ")
    home.wait("mine", "rm -r")
    assert "half-typed" in home.run("send", "mine", "make")


def test_a_dock_message_waits_for_a_command_and_is_not_its_answer(home):
    home.shell("mine")
    home.run("send", "mine", "sh -c 'sleep 2; printf \"Sure? \"; read answer; echo got $answer.'")
    until(lambda: any(each.name() == "sleep" for each in home.processes()))
    from_the_dock(home, "mine", "echo $((6 * 7))")
    home.wait("mine", r"^Sure\? $")
    home.run("send", "mine", "no")
    home.wait("mine", r"(?s)got no\..*^42$")


def test_what_a_server_does_not_read_is_not_left_for_the_shell(home):
    home.shell("mine")
    home.run("send", "mine", f"{sys.executable} -c 'import select; print(6 * 7); select.select([], [], [])'")
    home.wait("mine", "^42$")
    with home.connect() as dock:
        dock.call("chat", targets=["mine"], text="touch ran")
    until_equal(lambda: statuses(home), [("failed", "its program is not reading its input")])
    next(each for each in home.processes() if "import select" in " ".join(each.cmdline())).kill()
    assert home.run("ask", "mine", "ls") == ""


def test_an_editor_that_shows_a_menu_still_takes_its_commands(home):
    (home.folder / "menu.txt").write_text(DIALOGS["numbered"])
    home.run("new", "--name", "vim", "--", needs.program("vim"), "-u", "NONE", "menu.txt")
    home.wait("vim", "2. No")
    assert home.run("send", "vim", ":q") == "delivered"
    home.run("wait", "vim", "--exit")


def test_at_all_in_the_dock_means_the_projects_agents(home, repo, attach):
    bystander = home.logger("server", "", "--focus")
    outer = attach("logging")
    outer.command("a@all commit your work\r")
    outer.see("No agent is in this workspace")

    near = fakes.start(home, "near")
    branch = home.json("worktree", "add", "topic")["folder"]
    in_worktree = fakes.start(home, "branch", pane=("--cwd", branch))
    (other := home.root / "other").mkdir()
    elsewhere = fakes.start(home, "elsewhere", pane=("--cwd", other))
    outer.see("elsewhere")
    outer.type("\r")
    until_equal(lambda: near.prompts() + in_worktree.prompts(), ["commit your work"] * 2)
    assert (elsewhere.prompts(), bystander.received()) == ([], b"")


def test_the_last_program_of_a_pipeline_takes_text(home):
    home.shell("mine")
    home.run("send", "mine", f"env echo hi there | {needs.program('vim')} -u NONE -")
    home.wait("mine", "^~")
    assert home.run("send", "mine", ":wq out.txt") == "delivered"
    until((home.folder / "out.txt").exists)


def test_a_persons_number_answers_a_menu_that_ends_in_a_line_prompt(home):
    code = "import readline; print('1) Yes\\n2) No'); print('chose', input('Choice: ')); input()"
    home.run("new", "--name", "tool", "--", sys.executable, "-c", code)
    home.wait("tool", "Choice: $")
    assert "menu" in home.run("send", "tool", "run the tests")
    home.run("queue", "rm", "m1")
    home.run("send", "tool", "2")
    home.wait("tool", "chose 2")


def test_a_sentence_does_not_answer_a_shells_read_of_one_key(home):
    home.shell("mine")
    home.run("send", "mine", "read -n1 -s -p 'Delete all? ' key")
    home.wait("mine", r"^Delete all\? $")
    assert "question" in home.run("send", "mine", "yesterday is done")
