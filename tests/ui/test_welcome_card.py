"""These tests cover the card that is shown at the first launch."""

from tests.support import fakes
from tests.support.waiting import until_equal


def test_it_offers_the_agents_that_it_finds_and_takes_no_key(home, attach):
    home.env["PATH"] = f"{fakes.install_as_claude(home).parent}:{home.env['PATH']}"
    outer = attach("Welcome to zerotui", (80, 24))
    outer.see("who needs you")
    outer.type("echo $((6*7))\r")
    outer.see("42")
    outer.click(*outer.see("claude"))
    until_equal(home.names, ["bash", "claude"])
    outer.miss("Welcome")


def test_it_leaves_before_it_hides_output_and_comes_only_once(home, attach):
    (home.root / "sh").symlink_to("/bin/sh")
    home.env["PATH"] = str(home.root)
    outer = attach("No agent CLI was found", (80, 24))
    outer.type("printf 'row %s\\n' {1..20}\r")
    outer.see("row 20")
    outer.miss("Welcome")

    (other := home.root / "other").mkdir()
    again = attach("other", cwd=other)
    again.type("echo $((6*7))\r")
    again.see("42")
    assert b"Welcome" not in again.output


def test_the_prefix_closes_it(attach):
    outer = attach("Welcome to zerotui")
    outer.command("r")
    outer.miss("Welcome")
