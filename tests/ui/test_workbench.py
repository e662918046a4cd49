"""Each part of the workbench, through the real UI on a real repository."""

import json
import tomllib
from datetime import UTC, datetime

import pytest

from tests.support import fakes, usage
from tests.support.outer import WHEEL_DOWN
from tests.support.repo import APP
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long

ESC, CLEAR = "\x1b[27u", "\x05\x15"


def test_worktrees_from_making_to_removal(home, repo, attach):
    agent, ui = fakes.define(home), attach()
    ui.see("main")
    ui.command("g\rtwo words\r")
    ui.see("cannot be a branch's name")
    ui.type(f"{CLEAR}fix\r")
    assert ui.see("▾ fix")[0] == ui.see("▾ project")[0] + 2
    ui.see("Type a prompt")
    tree = repo.at(until(agent.starts)[0]["folder"])
    tree.write({"app.py": "mine", "new": ""})
    ui.see("fix ±2")
    repo.write({"app.py": "theirs"})
    ui.see("have both changed app.py")
    ui.see("main ±1 ≠1")
    tree.commit({})
    ui.see("fix ≠1")
    repo.git("switch", "-c", "other")
    ui.see("other ±1")
    ui.command("Gxy")  # it opens on the worktree that is shown
    ui.see("has 1 unmerged commit")
    ui.type("ykeep\r")
    ui.miss("▾ fix")
    until(lambda: not tree.folder.exists())
    assert repo.branches() == ["fix", "main", "other"]


def test_reviewing_commenting_and_sending(home, repo, attach):
    agent = fakes.start(home, "coder")
    repo.write({"app.py": APP.replace("line 9", "[b]nine"), "logo.png": b"\0", "zoo.txt": "새\n"})
    ui = attach("Type a prompt")
    ui.command("D")
    x, y = ui.see("+ [b]nine")
    assert len({ui.styles()[row][x].fg for row in (y, y - 1, y - 2)}) == 3
    ui.click(x, y)
    ui.type("cSpell it out\rkcdrop me\rjxn")
    ui.see("A binary")
    ui.type("nj\r\x1b[200~and\nthis\x1b[201~\r")
    ui.see("send 2 to agent")
    ui.command("d")
    ui = attach("Type a prompt")
    ui.command("D")
    assert ui.see("Spell it out")[1] == ui.see("[b]nine")[1] + 1
    ui.type("s")
    (prompt,) = until(agent.prompts)
    assert prompt.endswith("1. app.py:9\n   > [b]nine\n   Spell it out\n\n2. zoo.txt:1\n   > 새\n   and this")


def test_a_diff_of_fifty_thousand_lines(home, repo, attach):
    repo.write({"big.txt": "".join(f"row {number}.\n" for number in range(1, 50_001))})
    ui = attach()
    ui.command("D")
    ui.see("+50,000")
    ui.type("G")
    ui.see("50000 + row 50000.")
    ui.type("k" * 200 + "cfar down\r")
    assert ui.see("┃ far down")[1] == ui.see("row 49800.")[1] + 1
    ui.type("g")
    x, y = ui.see("row 1.")
    ui.mouse(WHEEL_DOWN, x, y)
    ui.miss("row 1.")
    assert home.json("review")["comments"][0]["line"] == 49_800


def test_a_graph_is_read_run_and_followed_live(home, attach):
    fakes.start(home, "one")
    gate = home.root / "gate"
    tasks = [
        {"key": "[a]", "prompt": f"stall {gate}\nsay apples"},
        {"key": "b", "prompt": "fail", "deps": ["x"]},
    ]
    (home.folder / "tasks.json").write_text(json.dumps({"tasks": tasks}))
    ui = attach("Type a prompt")
    ui.command("Onta\t\r")
    ui.see("no task's")
    (home.folder / "tasks.json").write_text(json.dumps({"tasks": tasks}).replace('"x"', '"[a]"'))
    ui.type("\r")
    ui.see("│ ○ [a] ├─")
    ui.type("r")
    ui.see("│ ◐ [a] ├─")
    home.crash()
    gate.touch()
    ui.see("reply apples")
    ui.see("│ ✗ b │")
    ui.type("\r")
    ui.miss("Task graph")


def test_automations_are_made_run_paused_and_removed(home, attach):
    agent, ui = fakes.start(home, "coder"), attach("Type a prompt")
    ui.command(f"@n\rsay ping\r{CLEAR}daily 25:00\r")
    ui.see("no such time")
    ui.type(f"{CLEAR}every 3d\r")
    ui.see("in 3d")
    ui.type("rp")
    ui.see("paused")
    until_equal(agent.prompts, ["say ping"])
    ui.type("xy")
    ui.see("No automation yet")


def test_the_cap_turns_the_bar_amber_and_then_red(home, attach):
    def spend(name, model):
        line = usage.claude_reply(name, datetime.now(UTC).isoformat(), model, output_tokens=10**6)
        usage.put(home.root / usage.PLACES["claude"], line)

    def bar(text):
        x, y = ui.see(text)
        return ui.styles()[y][x - 12].bg, ui.styles()[y][x].fg

    spend(1, "claude-opus-5-6")
    spend(2, "mystery")
    agent, ui = fakes.start(home, "coder"), attach("Type a prompt", (130, 30))
    ui.command("$")
    ui.see("No price for mystery")
    ui.type("c30\r")
    calm = bar("$20.00+/$30")
    ui.type("\tj\r1 5\r")
    amber = bar("▲ $25.00/$30")
    ui.type(ESC)
    spend(3, "mystery")
    agent.sh("true")
    red = bar("✗ $30.00/$30")
    assert all(len(set(colors)) == 3 for colors in zip(calm, amber, red, strict=True))
    ui.click(*ui.see("$30.00"))
    ui.see("100% of the month")


def test_notes_follow_their_files_and_are_edited_and_sent(home, repo, attach):
    page = {
        "type": "frame",
        "name": "Login",
        "height": 400,
        "children": [{"type": "text", "content": "Welcome"}],
    }
    repo.write({"README.md": "# Plan\r\n\r\n- say **one**\r\n", "ui/a.pen": json.dumps({"children": [page]})})
    readme, agent, ui = repo.folder / "README.md", fakes.start(home, "coder"), attach("Type a prompt")
    ui.command("N")
    ui.see("• say one")
    with readme.open("a") as file:
        file.write("\r\n```mermaid\r\ngraph LR\r\nCart --> Pay\r\n```\r\n")
    ui.see("├───►│")
    ui.type("js\r")
    until_equal(agent.prompts, ["- say **one**"])
    ui.type(f"e\x05 and 둘{ESC}")
    ui.see("• say one and 둘")
    assert b"# Plan\r\n\r\n- say **one** and \xeb\x91\x98\r\n" in readme.read_bytes()

    ui.type("emine ")
    ui.see("mine - say")
    readme.write_text("theirs\n")
    ui.command("1")  # even the prefix key, which closes every dialog, loses nothing
    ui.see("README (min")
    assert "mine - say" in (repo.folder / "README (mine).md").read_text()
    assert readme.read_text() == "theirs\n"
    ui.command("Nfpen\r")
    ui.see("═ Login 1920×400 ═")
    ui.type(f"aideas\rfresh{ESC}")
    until(lambda: (repo.folder / "ideas.md").exists())
    home.crash()
    ui.see("fresh")
    repo.write({"ideas.md": "after the crash"})
    ui.see("after the crash")


def test_settings_of_every_kind_are_changed_and_comments_kept(home, attach):
    home.configure('# top\nmouse = true # beside\nmax_hops = 3 # few\n\n[cli.dev] # mine\ncommand = "make"\n')
    ui = attach()
    ui.command("S")
    ui.see("zerotui on PATH")
    ui.type("\r")
    ui.see("Add ")
    assert (home.root / ".local/bin/zerotui").resolve().samefile(home.executable)
    ui.type(f"/history_l\r\r{CLEAR}lots\r")
    ui.see("valid integer")
    steps = [
        f"{CLEAR}500\r",
        "/ime_cursor\r\r",
        "/voice_recog\r\rvosk\r",
        "/llm_model\r\r4.5\r",
        "/auto_approve\r\r'git status' ls\r",
        "/keys.zoom\r\rZ f5\r",
        "/max_hops\rx",
        "/macros\r\rv1.2\rone\\ntwo\r",
        "/cli\r\ropus\rclaude --model 'a b'\r\ragent\r",
        "/prices\r\rmy.model\r1\r2.5\r",
        "/prices\rj\rcache_read\r0.1\r",
        "/theme\r\rlight\r",
    ]
    ui.type("".join(steps))
    ui.see("● theme")
    text = (home.state / "config.toml").read_text()
    assert all(comment in text for comment in ("# top", "true # beside", "# few", "[cli.dev] # mine"))
    assert tomllib.loads(text) == {
        "mouse": True,
        "history_lines": 500,
        "ime_cursor": True,
        "voice_recognizer": "vosk",
        "llm_model": "4.5",
        "auto_approve": ["git status", "ls"],
        "theme": "light",
        "keys": {"zoom": ["Z", "f5"]},
        "macros": {"v1.2": "one\ntwo"},
        "cli": {"dev": {"command": "make"}, "opus": {"command": ["claude", "--model", "a b"], "agent": True}},
        "prices": {"my.model": {"input": 1, "output": 2.5, "cache_read": 0.1}},
    }


def test_every_screen_opens_from_the_palette_in_a_tiny_terminal(home, repo, attach):
    repo.write({"a.md": "# hi"})
    ui = attach("$", (36, 9))
    screens = {
        "Worktrees": "branch",
        "Review the": "a.md",
        "Task graphs": "No task",
        "Automations": "No auto",
    }
    for name, landmark in (screens | {"Cost": "By agent", "Settings": "General", "Notes": "hi"}).items():
        ui.command(f":{name}\r")
        ui.see(landmark)
        ui.type(f"jkG\x1b[6~{ESC}")
    ui.type("echo $((6*7))\r")
    ui.command("a")
    ui.command("a")
    ui.see("42")


def test_the_editor_keeps_the_escape_sequences_of_a_note_from_the_terminal(home, repo, attach):
    repo.write({"README.md": "plain \x1b[2J text\n"})
    ui = attach()
    ui.command("N")
    ui.see("plain")
    ui.type("e")
    ui.see("plain \ufffd[2J text")
    ui.type("more \x13")
    until_equal((repo.folder / "README.md").read_text, "more plain \x1b[2J text\n")


def test_an_edit_outlives_the_loss_of_the_terminal(home, repo, attach):
    repo.write({"README.md": "plain\n"})
    ui = attach()
    ui.command("N")
    ui.see("plain")
    ui.type("ean hour's ")
    ui.see("an hour's plain")
    ui.hang_up()
    until_equal(
        lambda: [each.read_text() for each in home.state.glob("unsaved-notes/*.md")], ["an hour's plain\n"]
    )


def test_a_workspace_is_found_by_the_name_of_its_agent(home, attach):
    home.shell("sh")
    (home.root / "other").mkdir()
    fakes.start(home, "reviewer", pane=("--cwd", home.root / "other"))
    home.run("focus", "sh")
    ui = attach()
    ui.command("wreviewer")
    ui.see("other · reviewer")
    ui.type("\r")
    ui.miss("Workspaces")
    ui.type("say found\r")
    home.wait("reviewer", "found")


def test_the_view_of_a_graph_closes_when_the_graph_is_removed(home, attach):
    home.shell("sh")
    (home.folder / "tasks.json").write_text('{"tasks": [{"key": "only", "prompt": "say"}]}')
    home.run("orchestrate", "create", "tasks.json")
    ui = attach()
    ui.command("O\r")
    ui.see("0 of 1 done")
    home.run("orchestrate", "rm", "g1")
    ui.see("No task graph yet")
    assert "There is no graph" not in ui.text()
