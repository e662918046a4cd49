"""These tests run real programs under zerotui inside tmux, which judges what is drawn."""

import subprocess
import sys
from collections.abc import Iterator

import pytest

from tests.support import needs
from tests.support.home import Home
from tests.support.outer_terminal import SIDEBAR
from tests.support.waiting import until, until_equal


class Tmux:
    """This is a private tmux server that stands for the outer terminal."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._command = [needs.program("tmux"), "-u", "-f", "/dev/null", "-S", str(home.root / "tmux")]

    def __call__(self, *words: object) -> str:
        options = {"env": self.home.env, "cwd": self.home.folder, "text": True}
        return subprocess.check_output([*self._command, *map(str, words)], **options)

    def type(self, text: str) -> None:
        self("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def lines(self) -> list[str]:
        return self("capture-pane", "-p").splitlines()

    def see(self, text: str) -> tuple[int, int]:
        def place():
            return next(((line.index(text), y) for y, line in enumerate(self.lines()) if text in line), None)

        return until(place, lambda: f"{text!r} is not in\n" + "\n".join(self.lines()))

    def mouse(self, code: int, x: int, y: int) -> None:
        self.type(f"\x1b[<{code};{x + 1};{y + 1}M" + f"\x1b[<{code};{x + 1};{y + 1}m" * (code < 64))

    def shows_the_pane(self) -> None:
        def both():
            return [line[SIDEBAR:] for line in self.lines()[1:]], self.home.json("read", "bash")["lines"]

        until(lambda: (pair := both())[0] == pair[1], both)

    def resize_detach_and_return(self, landmark: str) -> None:
        self("resize-window", "-x", 120, "-y", 40)
        until_equal(self.home.sizes, [(120 - SIDEBAR, 39)])
        self.see(landmark)
        self.shows_the_pane()
        self.type("\x02d")
        self.see("[zerotui: detached]")
        self.type(self.home.executable + "\r")
        self.see("? help")
        self.see(landmark)
        self.shows_the_pane()


@pytest.fixture
def tmux(home) -> Iterator[Tmux]:
    (home.folder / "notes.txt").write_text("".join(f"note {n} 한글\n" for n in range(1, 301)))
    session = Tmux(home)
    session("new-session", "-d", "-x", 100, "-y", 30, "bash", ";", "set", "status", "off")
    try:
        session.type(home.executable + "\r")
        session.see("1 bash")
        home.wait("bash", r"^\$ ")
        session.mouse(0, *session.see("Welcome"))
        until(lambda: "Welcome" not in "".join(session.lines()))
        yield session
    finally:
        session("kill-server")


def test_bash(tmux):
    tmux.type("echo " + "x" * 90 + " 한글")
    tmux("send-keys", "Home", "C-Right", "Space", "y", "Enter")
    tmux.see("y xxxx")
    tmux.type("sleep 300\r")
    tmux.see("bash sleep")
    tmux.type("\x03echo status $?\r")
    tmux.see("status 130")
    tmux.resize_detach_and_return("y " + "x" * 90 + " 한글")


def test_vim(home, tmux):
    tmux.type(f"{needs.program('vim')} -u DEFAULTS -i NONE -c 'set mouse=a' notes.txt\r")
    tmux.mouse(0, *tmux.see("12 한글"))
    tmux.type("cw열둘\x1b")
    tmux.see("note 열둘")
    tmux.resize_detach_and_return("note 38 ")
    tmux.mouse(65, 50, 10)
    tmux.see("note 41 ")
    tmux.type(":wq\r")
    until(lambda: "note 열둘 한글\n" in (home.folder / "notes.txt").read_text())


def test_less(tmux):
    tmux.type(f"{needs.program('less')} notes.txt\r")
    tmux.see("note 28 ")
    tmux.mouse(65, 50, 10)
    tmux.see("note 31 ")
    tmux("send-keys", "PageDown")
    tmux.see("note 59 ")
    tmux.type("/note 200\r")
    tmux.see("note 227 ")
    tmux.resize_detach_and_return("note 237 ")
    tmux.type("q")
    tmux.see("less notes.txt")


def test_htop(home, tmux):
    tmux.type(f"{needs.program('htop')} -d 100 -p $$\r")
    tmux.mouse(0, *tmux.see("Setup"))
    tmux.see("Display options")
    tmux.resize_detach_and_return("Display options")
    tmux("send-keys", "F10")
    assert tmux.see("F10Quit")[1] == 39
    tmux("send-keys", "F10")
    tmux.see("htop -d 100")


def test_python_repl(tmux):
    tmux.type(f"{sys.executable} -q\r")
    tmux.see(">>>")
    tmux.type("word = '한' * 3\r")
    tmux.type("len(word) * 14\r")
    tmux.see("42")
    tmux.resize_detach_and_return("len(word) * 14")
    tmux("send-keys", "Up", "BSpace", "BSpace", "111", "Enter")
    tmux.see("333")
