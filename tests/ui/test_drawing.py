"""These tests read what the outer terminal is sent."""

import re

import pyte

from tests.support.outer_terminal import SIDEBAR
from tests.support.waiting import until, until_equal
from zerotui.protocol.cell_style import BOLD, Style
from zerotui.terminal.effects import Bell, Notify
from zerotui.terminal.emulator import Emulator


def replay(output: bytes, size: tuple[int, int]):
    """The emulator after each synchronized frame."""
    emulator = Emulator(*size)
    for frame in re.split(rb"(?<=\x1b\[\?2026l)", output):
        emulator.feed(frame)
        yield emulator


def test_the_real_cursor_stays_at_the_caret_while_another_pane_prints(home, attach):
    home.script("left", "n=0; while :; do echo line $((n++)); sleep 0.005; done")
    home.script(
        "right", r"printf 'here\033[?25l\033[4;9H'; cat", "--split", "right", "--of", "left", "--focus"
    )
    outer = attach("here")
    x, y = outer.see("here")
    until_equal(outer.cursor, (x + 8, y + 3, False))
    settled = outer.output.count(b"\x1b[?2026l")
    until(lambda: outer.output.count(b"\x1b[?2026l") > settled + 20)
    cursors = [emulator.view().cursor[:3] for emulator in replay(bytes(outer.output), (100, 30))]
    assert set(cursors[settled:-1]) == {(x + 8, y + 3, False)}
    home.run("config", "set", "ime_cursor", "true")
    until_equal(outer.cursor, (x + 8, y + 3, True))


def test_a_synchronized_repaint_never_shows_its_blank(home, attach):
    repaint = r"printf '\033[?2026h\033[2J\033[H'; sleep 0.05; printf"
    home.script(
        "p", rf"stty -echo; printf OLD; read; {repaint} 'NEW\033[?2026l'; read; {repaint} UNCLOSED; read"
    )
    outer = attach("OLD")
    start = len(outer.output)
    outer.type("\r")
    outer.see("NEW")
    outer.type("\r")
    outer.see("UNCLOSED")
    emulator = Emulator(100, 30)
    emulator.feed(bytes(outer.output[:start]))
    for write in re.split(rb"(?<=\x1b\[m)", bytes(outer.output[start:])):
        emulator.feed(write)
        assert emulator.screen_lines()[1][SIDEBAR:] in ("OLD", "NEW", "UNCLOSED")


def test_emoji_do_not_move_the_border_whatever_width_the_terminal_gives_them(home, attach):
    rows = "✔\ufe0f|\n🧑\u200d🔧|\n\x1b[37G🧑\u200d🔧"
    home.shell("right", "--size", "77x29")
    home.script(
        "left",
        rf"stty -echo; echo up; read; printf '\033[H{rows}'; read; printf '\033[Habc\ndef\n\033[37Gxy'; read",
        "--split",
        "right",
        "--of",
        "right",
        "--focus",
    )
    home.run("swap", "left", "right")
    outer = attach("up", (99, 30))
    border = SIDEBAR + 38

    def per_code_point() -> list[list[str]]:
        """A terminal that knows no clusters: the check mark takes one cell, and the mechanic four."""
        screen = pyte.Screen(99, 30)
        plain = re.sub(
            r"\x1b\[[<=>?][0-9;]*[a-z]|\x1b\[\d q|\x1b\].*?(\a|\x1b\\)|[\ufe0f\u200d]",
            "",
            outer.output.decode(),
        )
        pyte.Stream(screen).feed("\x1b[?7l" + plain)
        return [[screen.buffer[y][x].data for x in range(99)] for y in range(30)]

    outer.type("\r")
    outer.see("🧑\u200d🔧│")
    assert [line[SIDEBAR:].split()[0] for line in outer.lines()[2:4]] == ["✔\ufe0f|", "🧑\u200d🔧|"]
    for screen in (outer.rows(), per_code_point()):
        assert [row[border] for row in screen[2:5]] == ["│"] * 3
        assert [row[SIDEBAR + 2] for row in screen[2:4]] == ["|"] * 2
    outer.type("\r")
    outer.see("xy│")
    for screen in (outer.rows(), per_code_point()):
        assert ["".join(row[SIDEBAR:]).split()[:1] for row in screen[2:5]] == [["abc"], ["def"], ["xy│"]]
        assert "".join(screen[4][border + 1 :]).strip() == ""


def test_direct_painting_and_the_compositor_paint_the_same(home, attach):
    lines = (
        r"\033[1;31mred\033[m 한글 \033[4:3;58;5;2;48;2;9;8;7mcurly\033[m \033]8;;http://a\aL\033]8;;\a é 🇰🇷 "
    )
    scatter = rf'for n in $(seq 60); do printf "\033[$((n*7%25));$((n*5%70))H{lines}"; sleep 0.003; done'
    home.script("p", rf"stty -echo; echo up; read; {scatter}; printf '\033[28;1Hend'; read")
    outer = attach("up")
    outer.type("\r")
    outer.see("end")
    direct = outer.rows(), outer.styles()
    tabs_drawn = outer.output.count(b"help")
    outer.command("r")
    until(lambda: outer.output.count(b"help") > tabs_drawn and outer.emulator.open_update is None)
    assert (outer.rows(), outer.styles()) == direct
    assert Style("38;2;213;217;224", "48;2;9;8;7", 0, 3, "58:5:2") in {
        style for row in direct[1] for style in row
    }


def test_output_does_not_paint_over_a_hint_and_is_whole_after_it(home, attach):
    home.script("p", r"stty -echo; echo up; read; for n in $(seq 40); do printf '\n%060d' $n; done; read")
    outer = attach("up")
    outer.command("")
    outer.see("split right")
    home.run("key", "p", "enter")
    outer.see("0" * 58 + "12")
    assert "split right" in outer.text()
    outer.type("\x1b")
    outer.miss("split right")
    until_equal(lambda: [line[SIDEBAR:] for line in outer.lines()[1:]], home.json("read", "p")["lines"])


def test_an_echoed_key_costs_few_bytes(home, attach):
    home.shell("bash")  # or the first launch's card would be counted
    outer = attach()
    outer.type("a")
    outer.see("$ a")
    before = len(outer.output)
    outer.type("b")
    outer.see("$ ab")
    assert len(outer.output) - before < 100


def test_colours_stay_as_sent_or_are_reduced_for_a_terminal_without_true_colour(home, attach):
    home.script("p", r"printf '\033[1;31mA\033[0;38;5;100mB\033[38;2;255;0;0mC\033[5 q'; cat")
    for colorterm, last in (("truecolor", "38;2;255;0;0"), ("", "38;5;196")):
        outer = attach("ABC", env={"COLORTERM": colorterm})
        x, y = outer.see("ABC")
        assert [(s.fg, s.flags) for s in outer.styles()[y][x : x + 3]] == [
            ("31", BOLD),
            ("38;5;100", 0),
            (last, 0),
        ]
        assert outer.emulator.view().cursor[3] == 5


def test_themes_follow_the_terminal_or_the_setting_and_programs_are_told_the_truth(home, attach):
    ask = r"""printf '\033]11;?\a'; read -rsd $'\a' reply; echo "${reply#*;}" """ + "\r"
    outer = attach(colors=("#000000", "#fefdfc"))
    outer.type(ask)
    outer.see("rgb:fcfc/fcfc/fafa")
    assert outer.styles()[20][50].bg == "48;2;252;252;250"
    outer.command("tterminal\r")
    until_equal(lambda: outer.styles()[20][50].bg, "")
    outer.type(ask)
    outer.see("rgb:fefe/fdfd/fcfc")
    assert (home.state / "config.toml").read_text() == 'theme = "terminal"\n'
    (home.state / "themes").mkdir()
    (home.state / "themes" / "Mine.toml").write_bytes(b'\xef\xbb\xbfBackground = "#012"\r\n')
    home.run("config", "set", "theme", "mine")
    until_equal(lambda: {outer.styles()[20][x].bg for x in (5, 50)}, {"48;2;0;17;34"})
    (home.state / "themes" / "Mine.toml").write_text('background = "#210"')
    home.run("config", "reload")
    until_equal(lambda: outer.styles()[20][50].bg, "48;2;34;17;0")


def test_names_and_titles_are_text_and_never_markup_or_escapes(home, attach):
    name = "[b]x[/] [@click=app.quit]"
    home.shell("first")
    home.script(name, r"printf '\033]2;[red]t\x9b2J\a'; cat", "--split", "down", "--of", "first", "--focus")
    outer = attach(name + "  [red]t")
    assert outer.text().count("[b]x[/]") == 3
    outer.command(":[b]")
    outer.see("project/" + name)
    outer.type("\x1b[27u\x02x")
    outer.see(f"Close {name}?")


def test_bells_and_notifications_reach_the_person(home, attach):
    outer = attach()
    outer.type("\x1b[O\r")
    until(lambda: outer.text().count("$") == 2)
    home.script("hidden", r"printf '\a\033]777;notify;Build;finished\a'; cat")
    outer.see("Build: finished")
    outer.see("hidden !")
    until(lambda: {Bell(), Notify("", "zerotui: project/hidden: Build: finished")} <= set(outer.effects))
    outer.command("n")
    outer.miss("hidden !")
