"""A running UI and its panes follow changes around them: files, logins and versions."""

import socket
import sys
from contextlib import closing
from functools import partial

import pytest

from tests.support import patches
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long

CONNECT = (
    f'{sys.executable} -c "import os, socket; s = socket.socket(socket.AF_UNIX); '
    "s.connect(os.environ['SSH_AUTH_SOCK']); print(s.getpeername())\""
)


def listening(path):
    server = socket.socket(socket.AF_UNIX)
    server.bind(str(path))
    server.listen()
    return closing(server)


def test_old_and_new_panes_reach_the_ssh_agent_of_the_present_login(home, attach):
    first, second, third = (home.root / name for name in "abc")
    with listening(first):
        outer = attach(env={"SSH_AUTH_SOCK": str(first)})
        assert home.run("ask", "z1", CONNECT) == str(first)
        outer.command("d")
        outer.wait_for_exit()
    first.unlink()
    with listening(second), listening(third):
        outer = attach(env={"SSH_AUTH_SOCK": str(second)})
        outer.command("c")
        until_equal(lambda: len(home.names()), 2)
        assert [home.run("ask", pane, CONNECT) for pane in ("z1", "z2")] == [str(second)] * 2

        visitor = attach(env={"SSH_AUTH_SOCK": str(third)})
        assert home.run("ask", "z1", CONNECT) == str(third)
        visitor.close()
        until_equal(lambda: home.run("ask", "z1", CONNECT), str(second))


def test_with_no_ssh_agent_the_variable_stays_unset(home):
    assert home.run("ask", home.shell("shell"), "echo ${SSH_AUTH_SOCK-unset}") == "unset"


def test_settings_apply_as_they_are_saved_and_a_broken_file_changes_nothing(home, attach):
    outer, file = attach(), home.state / "config.toml"
    file.write_bytes(b'\xef\xbb\xbfPrefix = "C-a"\r\n')
    outer.see("ctrl+a ? help")
    file.write_text("prefix = ctrl+g")
    outer.see("TOML")
    outer.type("\x01c")
    until_equal(lambda: len(home.names()), 2)

    dotfiles = home.root / "dotfiles"
    dotfiles.mkdir()
    (dotfiles / "zerotui.toml").write_text('prefix = "ctrl+g"')
    file.unlink()
    file.symlink_to(dotfiles / "zerotui.toml")
    outer.see("ctrl+g ? help")
    (dotfiles / "draft").write_text('prefix = "ctrl+x"\nsidbar = false')
    (dotfiles / "draft").replace(dotfiles / "zerotui.toml")
    outer.see("ctrl+x ? help")
    until(lambda: "line 2: sidbar: not a setting. Did you mean 'sidebar'?" in home.log())


def test_themes_and_profiles_apply_as_they_are_saved_in_folders_that_did_not_exist(home, attach):
    del home.env["ZEROTUI_HOME"]
    outer, folder = attach(), home.root / ".config" / "zerotui"
    (folder / "themes").mkdir(parents=True)
    (folder / "config.toml").write_text('theme = "mine"')
    for color, code in (("#102030", "48;2;16;32;48"), ("#302010", "48;2;48;32;16")):
        (folder / "themes" / "mine.toml").write_text(f'background = "{color}"')
        until_equal(lambda: outer.styles()[10][60].bg, code)
    (folder / "profiles").mkdir()
    (folder / "profiles" / "mine.toml").write_text("comand = 'x'")
    outer.see_toast("not a key of a profile")


def test_a_broken_profile_is_announced_though_another_command_has_read_it_first(home):
    profiles = home.state / "profiles"
    profiles.mkdir(parents=True)

    def is_announced(name):
        return any(name in fault for fault in raw.call("status")["value"]["faults"])

    with home.connect() as raw:
        for name in ("first.toml", "second.toml"):  # by the second, the watcher has surely started
            (profiles / name).write_text("comand = 'x'")
            raw.call("clis")
            until(partial(is_announced, name))


@pytest.mark.parametrize(("version", "advice"), [("0.0.9", "server restart"), ("99.0.0", "Detach and run")])
def test_a_ui_works_with_a_server_of_another_version_and_says_what_to_do(home, attach, version, advice):
    home.inject(patches.pretend_version, version)
    outer = attach(f"zerotui {version}", (200, 30))
    outer.see_toast(advice)
    outer.type("echo $((6 * 7))\r")
    outer.see("42")


def test_a_restart_onto_newer_code_is_not_undone_by_an_attached_ui(home, attach):
    outer, pid = attach(), home.pane("z1")["pid"]
    home.inject(patches.start_slowly, 1)
    home.inject(patches.pretend_version, "99.0.0")
    with home.connect() as raw:
        raw.call("server stop", keep_programs=True)
        raw.receive("bye")
    assert home.json("server", "start")["version"] == "99.0.0"
    outer.see("zerotui 99.0.0")

    home.clear_injections()
    home.inject(patches.pretend_next_protocol)
    home.run("server", "restart")
    assert outer.wait_for_exit() == 1
    assert b"It is newer. Start zerotui again" in outer.output
    home.clear_injections()
    home.run("server", "restart")
    assert home.run("ask", "z1", "echo $$") == str(pid)


def test_names_and_titles_are_shown_as_text(home, attach):
    folder = home.root / "[i]\x1b[31mw"
    folder.mkdir()
    home.script("[b]x[/]", r"printf '\e]2;[red]t[/red]\xc2\x9b2J\a'; cat", "--cwd", folder, "--focus")
    home.script("[@click=app.quit]y", "cat", "--split", "down", "--of", "z1")
    outer = attach("[b]x[/]", (140, 30), cwd=folder)
    for text in ("[red]t[/red]2J", "[@click=app.quit]y", "[i][31mw"):
        outer.see(text)
    outer.command(":")
    outer.see("Palette")
    assert b"\x1b[31mw" not in outer.output
