"""The emulator draws, answers and remembers what a program prints."""

import base64

import pytest

from zerotui import __version__
from zerotui.protocol.text_runs import cells_of
from zerotui.terminal import checkpoint, garbage_collector, parser
from zerotui.terminal.effects import Bell, Notify, Reply, SetClipboard
from zerotui.terminal.emulator import Emulator


def fed(text: str, columns: int = 20, lines: int = 4, history: int = 10_000) -> Emulator:
    emulator = Emulator(columns, lines, history)
    emulator.feed(text.encode())
    return emulator


def all_lines(emulator: Emulator) -> list[str]:
    extent = emulator.extent()
    return "\n".join(emulator.lines(emulator.rows(extent.first, extent.end))).rstrip("\n").split("\n")


def first_row(emulator: Emulator):
    return emulator.runs(emulator.view().rows[0])


@pytest.mark.parametrize(
    ("parameters", "key"),
    [
        ("1;2;3;5;7;8;9;53", "1;2;3;5;7;8;9;53"),
        ("1;2;3;4;5;7;8;9;53;22;23;24;25;27;28;29;55", ""),
        ("31;102", "31;102"),
        ("31;42;39;49", ""),
        ("38;5;200;48;2;1;2;3", "38;5;200;48;2;1;2;3"),
        ("38:5:200;48:2::1:2:3", "38;5;200;48;2;1;2;3"),
        ("38:2:1:2:3;1", "1;38;2;1;2;3"),
        ("4:3;58;2;1;2;3", "4:3;58:2::1:2:3"),
        ("21;58:5:9;59", "4:2"),
        ("4;4:0", ""),
        ("1;;3", "3"),
        ("31;38;5;999;38;2;1", "31"),
    ],
)
def test_sgr_parameters_give_their_style(parameters, key):
    assert first_row(fed(f"\x1b[{parameters}mx")) == [("x", key, 1, False)]


def test_a_link_survives_a_reset_and_ends_when_told():
    runs = first_row(fed("\x1b]8;id=1;https://example.org/a;b\x1b\\\x1b[1ma\x1b[mb\x1b]8;;\ac"))
    assert [run[1] for run in runs] == ["1 https://example.org/a;b", " https://example.org/a;b", ""]


def test_erasing_keeps_only_the_background():
    assert first_row(fed("\x1b[1;31;44m\x1b[K", columns=5)) == [("     ", "44", 5, False)]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("한a", ["한", "", "a"]),
        ("e\u0301a", ["e\u0301", "a"]),
        ("✔\ufe0f|", ["✔\ufe0f", "", "|"]),
        ("🧑\u200d🔧|", ["🧑\u200d🔧", "", "|"]),
        ("👍🏽🇰🇷🇯🇵", ["👍🏽", "", "🇰🇷", "", "🇯🇵", ""]),
        ("\u1112\u1161\u11ab|", ["\u1112\u1161\u11ab", "", "|"]),
        ("\U00100001|", ["\U00100001", "|"]),
        ("한글\x1b[2Gx", [" ", "x", "글", ""]),
        ("한글\rx", ["x", " ", "글", ""]),
        ("한글\x1b[1G\x1b[P", [" ", "글", ""]),
    ],
)
def test_wide_characters_and_clusters_fill_their_cells(text, cells):
    assert cells_of(first_row(fed(text))) == cells


def test_a_wide_character_wraps_whole():
    emulator = fed("abcd한✔\ufe0f✔\ufe0f", columns=5)
    assert emulator.screen_lines()[:3] == ["abcd", "한✔\ufe0f", "✔\ufe0f"]
    assert all_lines(emulator) == ["abcd한✔\ufe0f✔\ufe0f"]


@pytest.mark.parametrize(
    "sequence",
    [
        *("\x1b[?4m", "\x1b[>5u", "\x1b[?9999h", "\x1b[1;2;3$z", "\x1b=", "\x1b%G", "\x1b[1:2A", "\x9b"),
        *("\x1bP+q544e\x1b\\", "\x1b_Ga=q;AAAA\x1b\\", "\x1b]1337;File=x\a", "\x1b^pm\x1b\\", "\x1b[12\x18"),
    ],
)
def test_unknown_sequences_vanish(sequence):
    assert first_row(fed(f"a{sequence}b")) == [("ab", "", 2, False)]


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("\x1b[c", "\x1b[?62;22;52c"),
        ("\x1b[>c", "\x1b[>1;10;0c"),
        ("\x1b[5n", "\x1b[0n"),
        ("\x1b[3;7H\x1b[6n", "\x1b[3;7R"),
        ("x" * 20 + "\x1b[?6n", "\x1b[?1;20R"),
        ("\x1b[2;4r\x1b[?6h\x1b[2;1H\x1b[6n", "\x1b[2;1R"),
        ("\x1b[>q", f"\x1bP>|zerotui {__version__}\x1b\\"),
        ("\x1b[?2026$p", "\x1b[?2026;2$y"),
        ("\x1b[?2004h\x1b[?2004$p", "\x1b[?2004;1$y"),
        ("\x1b[?1016h\x1b[?1016$p", "\x1b[?1016;0$y"),
        ("\x1b[?1049h\x1b[?1049$p", "\x1b[?1049;1$y"),
        ("\x1b[4h\x1b[4$p", "\x1b[4;1$y"),
        ("\x1b[8$p", "\x1b[8;0$y"),
        ("\x1b[>1u\x1b[>7u\x1b[<u\x1b[=4;2u\x1b[?u", "\x1b[?5u"),
        ("\x1b[>1u\x1b[?1049h\x1b[?u", "\x1b[?0u"),
        ("\x1b[>4;2m\x1b[?4m", "\x1b[>4;2m"),
        ("\x1b[18t", "\x1b[8;4;20t"),
        ("\x1b[4:3m\x1bP$qm\x1b\\", "\x1bP1$r0;4:3m\x1b\\"),
        ("\x1b]10;?\a", "\x1b]10;rgb:1111/2222/3333\a"),
        ("\x1b]11;?\x1b\\", "\x1b]11;rgb:aaaa/bbbb/cccc\x1b\\"),
    ],
)
def test_queries_are_answered_truthfully(query, answer):
    emulator = Emulator(20, 4)
    emulator.set_default_colors("#112233", "#aabbcc")
    assert emulator.feed(query.encode()) == [Reply(answer)]


def test_a_program_can_set_the_clipboard_and_never_read_it():
    emulator = Emulator(20, 4)
    assert emulator.feed(b"\x1b]52;c;" + base64.b64encode("복사".encode()) + b"\a") == [SetClipboard("복사")]
    assert emulator.feed(b"\x1b]52;c;?\a\x1b]52;;?\x1b\\\x1b[21t\x1b]52;c;\xff\a") == []


def test_bells_and_notifications_become_effects():
    emulator = Emulator(20, 4)
    effects = emulator.feed(b"\a\x1b]9;done\a\x1b]9;4;1;50\a\x1b]777;notify;Build;a;b\x1b\\")
    assert effects == [Bell(), Notify("", "done"), Notify("Build", "a;b")]


def test_a_program_reports_its_title_folder_shell_state_and_cursor_shape():
    emulator = Emulator(20, 4)
    emulator.feed(b"\x1b]0;one\a\x1b[22t\x1b]2;two\x01\a\x1b]7;file://host/a%20b\a\x1b]133;C\a\x1b[5 q")
    reported = emulator.reported
    assert (reported.title, reported.folder, reported.shell_state) == ("two", "/a b", "working")
    assert emulator.view().cursor[3] == 5
    emulator.feed(b"\x1b[23t")
    assert reported.title == "one"


def test_rows_leaving_a_region_at_the_top_are_saved():
    rows = [f"row{number:03}" for number in range(1, 101)]
    emulator = fed(
        "\x1b[2J\x1b[H\x1b[1;6r\x1b[6;1H" + "".join(f"\r\n{row}" for row in rows) + "\x1b[r", lines=24
    )
    assert [line for line in all_lines(emulator) if line] == rows


def test_nothing_is_saved_from_the_alternate_screen_or_a_lower_region():
    emulator = fed("kept\x1b[?1049h" + "gone\r\n" * 50 + "\x1b[?1049l\x1b[2;4r\x1b[4H" + "lost\r\n" * 9)
    assert all_lines(emulator) == ["kept", "lost", "lost"]


def test_erasing_saved_lines_is_honoured():
    assert all_lines(fed("".join(f"{n}\r\n" for n in range(200)) + "\x1b[H\x1b[2J\x1b[3Jafter")) == ["after"]


def test_history_is_bounded_by_rows_and_keeps_its_numbers():
    emulator = Emulator(20, 4)
    emulator.feed(b"".join(b"%d\r\n" % n for n in range(12_000)))
    extent = emulator.extent()
    assert extent.top - extent.first == 10_000
    number = extent.top - 10
    before = emulator.lines(emulator.rows(number, number + 1))
    emulator.feed((b"x" * 50 + b"\r\n") * 1000)
    assert emulator.lines(emulator.rows(number, number + 1)) == before == ["11987"]
    emulator.feed(b"z" * 1_000_000)
    assert sum(map(len, all_lines(emulator))) == 10_004 * 20


def test_a_synchronized_update_shows_the_old_screen_until_it_ends():
    emulator = fed("OLD\x1b[?2026h\x1b[2J\x1b[HNEW")
    assert first_row(emulator)[0][0] == "OLD"
    emulator.feed(b"\x1b[?2026l")
    assert first_row(emulator)[0][0] == "NEW"


def test_growing_pulls_history_back_unless_the_screen_was_cleared():
    emulator = fed("1\r\n2\r\n3\r\n4\r\n5", lines=3)
    emulator.resize(20, 4)
    assert (emulator.screen_lines(), emulator.view().cursor[:2]) == (["2", "3", "4", "5"], (1, 3))
    emulator.feed(b"\x1b[H\x1b[2J$ ")
    emulator.resize(10, 6)
    assert (emulator.screen_lines()[0], emulator.view().cursor[:2]) == ("$", (2, 0))


def test_the_main_screen_is_rewrapped_behind_the_alternate_one():
    emulator = fed("abcdefghij\x1b[?1049h\x1b[Hfull screen")
    emulator.resize(4, 4)
    assert emulator.screen_lines()[0] == "full"
    emulator.feed(b"\x1b[?1049l!")
    assert emulator.screen_lines() == ["abcd", "efgh", "ij!", ""]


def test_an_endless_string_is_bounded_and_then_dropped():
    emulator = fed("\x1b]0;")
    for _ in range(100):
        emulator.feed(b"t" * 65536)
    assert len(checkpoint.decode(emulator.to_bytes())["unfinished"]) <= parser.MAX_STRING + 1
    emulator.feed(b"\aok")
    assert (emulator.reported.title, emulator.screen_lines()[0]) == ("", "ok")


def test_style_and_cluster_tables_are_collected_without_touching_the_screen(monkeypatch):
    monkeypatch.setattr(garbage_collector, "MAX_STYLES", 300)
    monkeypatch.setattr(garbage_collector, "MAX_CLUSTERS", 300)
    emulator = Emulator(20, 4)
    for n in range(3000):
        emulator.feed(f"\r\n\x1b[38;2;{n % 256};{n // 256};0m{chr(0x4E00 + n)}\u0301".encode())
        assert emulator.runs(emulator.view().rows[min(n + 1, 3)]) == [
            (f"{chr(0x4E00 + n)}\u0301", f"38;2;{n % 256};{n // 256};0", 2, True)
        ]
    assert len(checkpoint.decode(emulator.to_bytes())["clusters"]) <= 301
    assert emulator.generation > 5
    assert [line[0] for line in all_lines(emulator)[1:]] == [chr(0x4E00 + n) for n in range(3000)]
