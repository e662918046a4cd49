"""These tests meet agents as a person does: in marks, alerts, the inbox and the dock's menus."""

import subprocess
from contextlib import ExitStack

import pytest

from tests.support import fakes, needs
from tests.support.waiting import until, until_equal
from zerotui.terminal.effects import Bell, Notify

# A session bus that starts no services of its own.
BUS = """<busconfig><type>session</type><listen>{}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


def alerts(outer) -> list:
    return [effect for effect in outer.effects if isinstance(effect, Bell | Notify)]


def test_state_shows_everywhere_and_alerts_only_for_what_is_out_of_sight(home, attach):
    home.configure('notify = ["toast", "bell", "osc9", "OSC777"]')
    hidden, shown = fakes.start(home, "hidden"), fakes.start(home, "shown", pane=("--focus",))
    outer = attach("hidden ○ idle")
    gate = shown.stall(then="run true")
    outer.see("shown ◐ working")
    gate.touch()
    outer.see("▲ 1 blocked ctrl+b i")
    until_equal(lambda: outer.emulator.reported.title, "▲ 1 blocked · shown (blocked) · project · zerotui")
    outer.type("\r")
    outer.see("shown ○ idle")
    assert alerts(outer) == []

    home.run("send", "hidden", "say [b]all[/] good", "--wait")
    outer.see("project/hidden: done")
    outer.see("│ [b]all[/] good")
    until(lambda: outer.lines()[0].split("│")[1].startswith(" 1 hidden ●  2 shown ○"), outer.text)
    told = [
        Bell(),
        Notify("", "zerotui: project/hidden: done: [b]all[/] good"),
        Notify("project/hidden: done", "[b]all[/] good"),
    ]
    until_equal(lambda: alerts(outer), told)
    outer.command("j")
    hidden.becomes("idle")

    outer.type("\x1b[O")  # the terminal's window loses the focus
    outer.command("j")
    outer.see("nobody needs you")
    home.run("send", "hidden", "say unseen", "--wait")
    until_equal(lambda: len(alerts(outer)), 6)
    outer.type("\x1b[I")
    hidden.becomes("idle")


def test_the_inbox_answers_grants_and_jumps(home, attach):
    first, second, third = (fakes.start(home, name) for name in ("first", "second", "third"))
    home.shell("mine", "--focus")
    outer = attach()
    outer.command("i")
    outer.see("Nobody needs you")
    second.block("echo older")
    first.block("echo newer")
    home.run("send", "third", "sh zerotui new -- touch granted")
    assert (
        outer.see("run: echo older")[1]
        < outer.see("run: echo newer")[1]
        < outer.see("wants to start: touch")[1]
    )
    outer.see("2 Yes, and never ask again")

    def press(key: str, done) -> None:
        """The inbox ignores a key that comes just after its question has changed."""
        home.run("wait", "mine", "--idle-ms", 700)
        outer.type(key)
        until(done, outer.text)

    press("3", second.choices)
    outer.miss("echo older")
    press("y", first.choices)
    outer.miss("echo newer")
    press("y", (home.folder / "granted").exists)
    assert (second.choices(), first.choices()) == (["No"], ["Yes"])
    outer.miss("wants to start")
    third.becomes("done")
    outer.type("d")
    until_equal(lambda: [item["name"] for item in home.json("inbox")], ["third"])
    outer.miss("first done")
    outer.type("\r")
    third.becomes("idle")
    outer.miss("Inbox")


def test_the_dock_queues_like_send_and_the_queue_can_be_edited(home, attach):
    agent = fakes.start(home, "agent", pane=("--focus",))
    outer = attach("agent")
    gate = agent.stall()
    outer.command("adropped\rkept\r")
    outer.see("+2 queued")
    outer.command("qdrop\rtake\r")
    outer.see("+1 queued")
    gate.touch()
    until_equal(lambda: agent.prompts()[1:], ["kept"])


def test_the_docks_plus_menu_and_slash_menu(home, attach):
    home.configure('[macros]\nship = "say shipped"')
    agent = fakes.start(home, "agent", pane=("--focus",))
    outer = attach("agent")
    outer.command("a")
    outer.click(*outer.see("[+]"))
    outer.type("starter\r")
    outer.see("Wrote 4 files")
    outer.command("+sync\r")
    outer.see("/zerotui-review  skill")
    outer.type("zero\x1b[B\r")
    outer.type("/s\tnow\r/ship twice\r/clear\r")
    until_equal(agent.prompts, ["/zerotui-review", "say shipped now", "say shipped twice", "/clear"])
    outer.command("+brief\r")
    outer.see("round a refusal")
    assert len(agent.prompts()) == 4
    outer.type("\r")
    until(lambda: "zerotui ask TARGET" in agent.prompts()[-1])


def test_a_desktop_notification_comes_with_no_ui_attached(home, display):
    needs.program("notify-send")
    address = f"unix:path={home.root}/bus"
    home.env |= {"DBUS_SESSION_BUS_ADDRESS": address, "DISPLAY": display}
    home.configure('notify = "desktop"')
    (home.root / "bus.conf").write_text(BUS.format(address))
    with ExitStack() as stack:

        def start(name: str, *words: str) -> subprocess.Popen[str]:
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
            process = stack.enter_context(
                subprocess.Popen([needs.program(name), *words], env=home.env, **pipes)
            )
            stack.callback(process.terminate)
            return process

        start("dbus-daemon", f"--config-file={home.root}/bus.conf", "--print-address").stdout.readline()
        dunst = start("dunst", "-print")
        until(lambda: start("dunstctl", "count").wait() == 0)
        fakes.start(home, "agent").block("echo <b>")
        shown = "".join(iter(dunst.stdout.readline, "}\n"))
    assert "summary: 'project/agent: blocked'" in shown
    assert "run: echo &lt;b&gt;" in shown


@pytest.mark.long
def test_the_demo_runs_to_its_end(home, attach):
    outer = attach(
        "Two agents are at work",
        (110, 40),
        argv=[str(needs.ROOT / "examples" / "demo.sh")],
        env={"PATH": home.env["PATH"] + ":" + home.executable.rpartition("/")[0]},
    )
    outer.see("▲ 1 blocked")
    outer.command("iy")
    outer.miss("blocked")
    outer.type("q")
    outer.see("Approved in round 2.")
    outer.command("d")
    assert outer.wait_for_exit() == 0
