"""The desktop verbs and Scrap, on real GTK programs under Xvfb."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from importlib import import_module
from itertools import cycle, takewhile

import pytest
from PIL import Image

from tests.support import coder, fakes, needs
from tests.support.endpoint import calls
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long

TEXT = "".join(f"line {n} é 한글\n" for n in range(300))
CLIPBOARD = "xclip", "-selection", "clipboard"


def centre(home, window, name):
    def find():
        done = home.attempt("os", "element-tree", window, "--search", name, "--json")
        return not done.returncode and [
            each["rect"] for each in json.loads(done.stdout)["elements"] if each["rect"]
        ]

    rect = until(find)[0]
    return rect["x"] + rect["width"] // 2, rect["y"] + rect["height"] // 2


def capture(home, *words):
    done = home.attempt("scrap", "capture", *words, "--json")
    assert done.returncode == 0, done
    return json.loads(done.stdout), home.run("scrap", "read") + "\n"


def test_a_dialog_is_found_and_read(home, screen):
    probe = screen.open("Probe", "zenity", "--entry", "--title=Probe \x1b[31m", "--text=Your name?")
    screen.open("Probe two", "zenity", "--info", "--title=Probe two", "--text=Hello")
    assert "\x1b" not in home.run("os", "list-windows")
    assert "fits several windows" in home.fails(2, "os", "get-window-info", "probe")
    assert "No window is called" in home.fails(1, "os", "activate", "0x123")
    assert "name is empty" in home.fails(2, "os", "activate", "")
    home.run("os", "activate", probe["hwnd"])
    info = home.json("os", "get-window-info", probe["id"])["window"]
    assert (info["state"], info["process"], info["accessible"]) == ("active", "zenity", True)
    assert home.run("os", "text-capture", probe["id"]).split("\n") == ["Your name?", "Cancel", "OK"]
    assert home.json("os", "element-tree", probe["id"], "--depth", 0)["nodeCount"] == 1


def test_a_title_that_keeps_changing_is_read_whole(home, screen, display):
    probe = screen.open("Probe", "zenity", "--info", "--title=Probe", "--text=Hello")
    titles = ["Probe", "Probe " + "a" * 200, "Probe " + "b" * 200]
    connection = import_module("Xlib.display").Display(display)  # the extra that `screen` needs has it
    window = connection.create_resource_object("window", probe["hwnd"])
    name, kind = connection.get_atom("_NET_WM_NAME"), connection.get_atom("UTF8_STRING")
    with closing(connection), ThreadPoolExecutor() as pool:
        listing = pool.submit(lambda: [[each["title"] for each in screen.windows()] for _ in range(10)])
        for title in takewhile(lambda _: not listing.done(), cycle(titles)):
            window.change_property(name, kind, 8, title.encode())
            connection.sync()
    assert [found for found in listing.result() if len(found) != 1 or found[0] not in titles] == []


def test_the_screen_and_a_window_in_sight_can_be_photographed(home, screen):
    probe = screen.open("Probe", "zenity", "--entry", "--title=Probe \x1b[31m", "--text=Your name?")
    other = screen.open("Probe two", "zenity", "--info", "--title=Probe two", "--text=Hello")
    home.run("os", "activate", probe["hwnd"])
    info = home.json("os", "get-window-info", probe["id"])["window"]
    with Image.open(home.run("os", "screenshot", "--hwnd", probe["id"], "--color")) as image:
        assert (image.mode, image.size) == ("RGB", (info["rect"]["width"], info["rect"]["height"]))
        assert len(image.getcolors(1 << 16)) > 10
    monitor = home.json("os", "dpi")["dpi"]["monitors"][0]["rect"]
    with Image.open(home.run("os", "screenshot")) as image:
        assert (image.mode, image.size) == ("L", (monitor["width"], monitor["height"]))
    screen.tool("xdotool", "windowminimize", "--sync", other["hwnd"])
    assert [home.json("os", "list-windows", *flag)["count"] for flag in ((), ["--include-hidden"])] == [1, 2]
    assert "out of sight" in home.fails(1, "os", "screenshot", "--hwnd", other["id"])


def test_input_needs_an_open_gate_and_is_audited(home, screen):
    probe = screen.open("Probe", "zenity", "--entry", "--title=Probe", "--text=Your name?")
    home.run("os", "activate", probe["hwnd"])
    assert "gate denied" in home.fails(3, "os", "keypress", "x")
    home.run("os", "keypress", "H", "--allow-input")
    home.run("os", "keypress", "i", env=home.env | {"ZEROTUI_OS_INPUT_ALLOWED": "1"})
    home.run("os", "keypress", "shift+1", env=home.env | {"AGENTZERO_OS_INPUT_ALLOWED": "True"})
    home.fails(3, "os", "keypress", "x", env=home.env | {"ZEROTUI_OS_INPUT_ALLOWED": "0"})
    home.run("os", "mouse-move", 3, 4, "--allow-input")
    assert screen.tool("xdotool", "getmouselocation").startswith(b"x:3 y:4 ")
    assert "outside the screen" in home.fails(2, "os", "mouse-click", -5, 1, "--allow-input")
    home.run("os", "mouse-click", *centre(home, probe["id"], "OK"), "--allow-input")
    until_equal((home.root / "Probe.out").read_text, "Hi!\n")

    lines = (home.state / "os" / "audit" / f"{date.today()}.jsonl").read_text().splitlines()
    pressed = [(e["args"]["key"], e["ok"]) for e in map(json.loads, lines) if e["verb"] == "key_press"]
    assert pressed == [("x", False), ("H", True), ("i", True), ("shift+1", True), ("x", False)]
    assert home.json("os", "audit", "--last", 3)["entries"] == [*map(json.loads, lines[-3:])]


def test_a_character_is_typed_with_shift_if_it_needs_that(home, screen):
    screen.open("Probe", "zenity", "--entry", "--title=Probe")
    assert "cannot be pressed" in home.fails(2, "os", "keypress", "한", "--allow-input")
    assert "Unknown key" in home.fails(2, "os", "keypress", "hello", "--allow-input")
    assert [each["ok"] for each in home.json("os", "audit", "--last", 2)["entries"]] == [False, False]
    for key in (*"+=!(<,", "enter"):
        home.run("os", "keypress", key, "--allow-input")
    until_equal((home.root / "Probe.out").read_text, "+=!(<,\n")


def test_an_agent_cannot_open_the_gate_for_itself(home, screen, endpoint):
    screen.open("Probe", "zenity", "--entry", "--title=Probe")
    agent = fakes.start(home, "claude")
    assert "Probe" in agent.sh("zerotui os list-windows")
    assert "need a person's grant" in agent.sh(
        "ZEROTUI_OS_INPUT_ALLOWED=1 zerotui os keypress x --allow-input"
    )
    assert "any window" in home.run("inbox", "--json")
    home.run("grant", "claude", "--desktop")
    assert "gate denied" in agent.sh("zerotui os keypress x")
    agent.sh("zerotui os keypress a --allow-input")
    assert home.json("os", "audit")["entries"][-1]["caller"] == "claude"

    press = calls("os_key_press", key="x")
    told = coder.results(home, endpoint, calls("os_list_windows"), press, flags=("--yes",))
    assert "Probe" in told[0]
    assert "gate denied" in told[1]
    assert "no argument" in coder.results(home, endpoint, calls("os_key_press", key="x", allow_input=True))[0]
    home.env["ZEROTUI_OS_INPUT_ALLOWED"] = "1"
    assert "not allowed" in coder.results(home, endpoint, press)[0]
    coder.results(
        home, endpoint, calls("os_key_press", key="b"), calls("os_key_press", key="enter"), flags=("--yes",)
    )
    until_equal((home.root / "Probe.out").read_text, "ab\n")
    assert home.json("os", "audit")["entries"][-1]["caller"] == "assistant"


def test_scrap_takes_an_editors_text_with_no_input(home, screen):
    (home.folder / "a.txt").write_text(TEXT)
    screen.open("a.txt", "mousepad", "--disable-server", "a.txt")
    result, text = until(lambda: (found := capture(home, "--window", "a.txt"))[0]["lines"] > 99 and found)
    assert (result["method"], result["notes"]) == ("text", [])
    assert TEXT in text


def test_scrap_takes_a_tables_rows_with_no_input(home, screen):
    cells = [f"{column}{n}" for n in range(60) for column in "ab"]
    window = screen.open("Rows", "zenity", "--list", "--title=Rows", "--column=A", "--column=B", *cells)
    assert "".join(f"a{n}\tb{n}\n" for n in range(60)) in capture(home, window["id"])[1]


def test_scrap_scrolls_a_window_that_shows_only_its_viewport(home, screen):
    screen.open("Log", "lxterminal", "--no-remote", "-t", "Log", "-e", "sh -c 'seq -f row%g 120; sleep 99'")
    until(lambda: "row120" in home.attempt("os", "text-capture", "Log").stdout)
    in_front = screen.open("Other", "zenity", "--info", "--title=Other")
    result, text = capture(home, "--window", "Log")
    assert "row1\n" not in text
    assert "out of sight" in result["notes"][0]
    assert "gate denied" in home.fails(3, "scrap", "capture", "--window", "Log", "--method", "scroll")
    result, text = capture(home, "--window", "Log", "--allow-input")
    assert (result["method"], text) == ("scroll", "".join(f"row{n}\n" for n in range(1, 121)))
    assert screen.windows("Other")[0]["state"] == in_front["state"]
    home.run("os", "activate", "Log")
    home.run("os", "mouse-wheel", *centre(home, "Log", "row"), 40 * 120, "--allow-input")
    until(lambda: home.run("os", "text-capture", "Log").startswith("row1\n"))


@pytest.mark.parametrize(
    ("kind", "held"), [("UTF8_STRING", "mine ü".encode()), ("image/png", b"\x89PNG\0\xff")]
)
def test_scrap_copies_from_an_opaque_window_and_restores_the_clipboard(home, screen, kind, held):
    (home.folder / "a.txt").write_text(TEXT)
    screen.open("a.txt", "mousepad", "--disable-server", "a.txt", NO_AT_BRIDGE="1")
    screen.tool(*CLIPBOARD, "-t", kind, stdin=held)
    assert "makes nothing accessible" in home.fails(1, "scrap", "capture", "--window", "a.txt")
    result, text = capture(home, "--window", "a.txt", "--allow-input")
    assert (result["method"], text) == ("clipboard", TEXT)
    assert screen.tool(*CLIPBOARD, "-o", "-t", kind) == held


def test_a_window_is_read_only_with_a_persons_grant_which_allows_no_input(home, screen, endpoint):
    screen.open("Probe", "zenity", "--info", "--title=Probe", "--text=zanzibar")
    until(lambda: "zanzibar" in home.attempt("os", "text-capture", "Probe").stdout)
    agent = fakes.start(home, "claude")
    for words in ("os text-capture", "os element-tree", "os activate", "os screenshot --hwnd"):
        assert "need a person's grant" in agent.sh(f"zerotui {words} Probe"), words
    assert "need a person's grant" in agent.sh("zerotui scrap capture --window Probe")
    home.run("approve", next(each["id"] for each in home.json("inbox") if each["kind"] == "request"))
    assert "zanzibar" in agent.sh("zerotui os text-capture Probe")
    assert "need a person's grant" in agent.sh("zerotui os keypress x --allow-input")
    assert "not allowed" in coder.results(home, endpoint, calls("os_text_capture", hwnd="Probe"))[0]


def test_an_agent_does_not_see_the_keys_that_others_have_pressed(home):
    home.attempt("os", "keypress", "f7")
    agent = fakes.start(home, "claude")
    agent.sh("zerotui os keypress f8")
    shown = agent.sh("zerotui os audit")
    assert ("key=f7" in shown, "key=f8" in shown) == (False, True)


def wrap_xclip(home, script):
    """Have the server run this script, in which $real is xclip, before each call of xclip."""
    (xclip := home.root / "programs" / "xclip").parent.mkdir()
    xclip.write_text(f'#!/bin/sh\nreal={needs.program("xclip")}\n{script}\nexec $real "$@"\n')
    xclip.chmod(0o700)
    home.env["PATH"] = f"{xclip.parent}:{home.env['PATH']}"


def test_scrap_copies_although_xclip_is_slow_to_take_the_clipboard(home, screen):
    # As on a busy machine: a write takes effect well after xclip has returned, and a read is slower still.
    late_write = 'text=$(cat); (sleep 0.5; printf %s "$text" | $real "$@") & exit'
    wrap_xclip(home, f'case "$*" in *-o) sleep 1;; *-o*) ;; *) {late_write};; esac')
    (home.folder / "a.txt").write_text(TEXT)
    screen.open("a.txt", "mousepad", "--disable-server", "a.txt", NO_AT_BRIDGE="1")
    assert capture(home, "--window", "a.txt", "--allow-input")[1] == TEXT


def test_scrap_leaves_alone_a_clipboard_that_it_could_not_put_back(home, screen):
    # One xclip offers one format, so a stand-in adds a second, as a file manager or a browser does.
    wrap_xclip(home, 'case "$*" in *TARGETS) echo text/uri-list;; esac')
    (home.folder / "a.txt").write_text(TEXT)
    screen.open("a.txt", "mousepad", "--disable-server", "a.txt", NO_AT_BRIDGE="1")
    screen.tool(*CLIPBOARD, stdin=b"/photos/a.jpg")
    words = "--window", "a.txt", "--allow-input"
    assert "would lose text/uri-list" in home.fails(3, "scrap", "capture", *words)
    assert capture(home, *words, "--method", "clipboard")[1] == TEXT
