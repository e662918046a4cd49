"""These tests drive the dock's Notes tab through the real UI."""

import json

import pytest

from tests.support import fakes
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long

ESC = "\x1b[27u"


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


def test_a_ui_hears_of_a_change_before_it_has_opened_its_own_notes_tab(home, repo, attach):
    repo.write({"README.md": "before\n"})
    other = attach()
    reader = attach()
    reader.command("N")
    reader.see("before")
    repo.write({"README.md": "after\n"})
    reader.see("after")
    other.command("N")
    other.see("after")
