"""What is typed at the outer terminal must reach the program as it would without zerotui."""

import psutil

from tests.support.outer_terminal import SIDEBAR, WHEEL_UP
from tests.support.waiting import until, until_equal
from zerotui.config.keymap import ACTIONS

FUNCTION_KEYS = [f"\x1bO{c}" for c in "PQRS"] + [f"\x1b[{n}~" for n in (15, 17, 18, 19, 20, 21, 23, 24)]
KEYS = [
    *(chr(code) for code in range(32) if code != 2),
    *(f"\x1b{character}" for character in "abzA.,<1/\r\x7f\x01 []OP"),
    *FUNCTION_KEYS,
    *(f"\x1b[1;{modifier}{letter}" for modifier in (2, 3, 5, 6) for letter in "ADHR"),
    *("\x1b[A", "\x1b[H", "\x1b[F", "\x1b[Z", "\x1b[2~", "\x1b[3;5~", "\x1b[5~", "\x7f", "\x1b[99;99X"),
    *("안녕하세요", "ㅊ", "é", "🧑\u200d🔧", "Hello, World!"),
]


def test_every_key_arrives_unchanged(home, attach):
    logger = home.logger("logger")
    outer = attach("logging")
    for key in [*(key.encode() for key in KEYS), b"\xff", b"\xe9", b"\xc3(", b"\xed\x95"]:
        outer.type(key)
        logger.expect(key)
    outer.type("\x02\x02")
    logger.expect(b"\x02")


def test_sequences_that_arrive_in_pieces_are_put_together(home, attach):
    home.configure("escape_time_ms = 2000")
    logger = home.logger("logger", "\x1b[?1h\x1b[?2004h")
    outer = attach("logging")
    ui = psutil.Process(outer.process.pid)
    for byte in "\x1b[A한\x1b[13;2u\x1b[200~\x02\x1b[201~".encode():
        reads = ui.io_counters().read_chars
        outer.type(bytes([byte]))
        until(lambda: ui.io_counters().read_chars > reads)  # noqa: B023
    logger.expect("\x1bOA한\n\x1b[200~\x02\x1b[201~".encode())


def test_escape_does_not_wait_for_another_key_and_the_kitty_form_does_not_wait_at_all(home, attach):
    logger = home.logger("logger")
    outer = attach("logging")
    outer.type("\x1b")
    logger.expect(b"\x1b")
    outer.type("\x1b[27u[A")
    logger.expect(b"\x1b[A")
    assert outer.emulator.input_modes.kitty_flags == 1 | 4


def test_shift_enter_reaches_each_kind_of_program(home, attach):
    cases = {"\x1b[>1u": b"\x1b[13;2u", "\x1b[>4;2m": b"\x1b[27;2;13~", "": b"\n"}
    loggers = [home.logger(f"logger{n}", setup) for n, setup in enumerate(cases)]
    outer = attach("logging")
    for number, (logger, expected) in enumerate(zip(loggers, cases.values(), strict=True)):
        outer.command(f"{number + 1}\x1b[13;2u\n")
        logger.expect(expected + b"\n")
        home.run("key", f"logger{number}", "shift+enter")
        logger.expect(expected)


def test_a_program_that_wants_key_releases_gets_them_but_not_those_of_commands(home, attach):
    logger = home.logger("logger", "\x1b[>3u")
    outer = attach("logging")
    until_equal(lambda: outer.emulator.input_modes.kitty_flags, 7)
    outer.type("\x1b[98;5u\x1b[98;5:3ur\x1b[114;1:3ua\x1b[97;1:3u")
    logger.expect(b"a\x1b[97;1:3u")


def test_a_megabyte_paste_survives_a_stalled_reader(home, attach):
    home.shell("other")
    home.script(
        "slow", "mkfifo gate; stty raw -echo; echo stalled; read <gate; head -c 1000000 >got.bin", "--focus"
    )
    outer = attach("stalled")
    pasted = b"".join(b"%09d\n" % number for number in range(100_000))
    outer.type(b"\x1b[200~" + pasted + b"\x1b[201~\x021echo $((6*7))\r")
    outer.see("42")
    server = psutil.Process(home.json("status")["pid"])
    until(lambda: server.cpu_percent(0.3) < 5)
    (home.folder / "gate").write_text("\n")
    home.run("wait", "slow", "--exit")
    assert (home.folder / "got.bin").read_bytes() == pasted


def test_a_megabyte_arrives_bracketed_or_as_plain_typing(home, attach):
    logger = home.logger("logger", "\x1b[?2004h")
    outer = attach("logging")
    text = "".join(f"줄 {number:07}\t" for number in range(90_000)).encode()
    outer.type(b"\x1b[200~" + text + b"\x1b[201~")
    logger.expect(b"\x1b[200~" + text + b"\x1b[201~")
    outer.type(text)
    logger.expect(text)


def test_prefix_commands_work_under_a_korean_ime(home, attach):
    logger = home.logger("logger")
    outer = attach("logging")
    outer.command("ㅊ")
    until_equal(home.names, ["logger", "bash"])
    outer.type("\x1b[12640::98;5uㅔ!")  # Ctrl+B as a kitty terminal reports it on that layout, then p
    logger.expect(b"!")


def test_mouse_and_focus_reports_are_in_the_programs_own_terms(home, attach):
    home.shell("left")
    logger = home.logger("right", "\x1b[?1002h\x1b[?1006h\x1b[?1004h", "--split", "right", "--of", "left")
    outer = attach("logging")
    x, y = outer.see("logging")
    outer.drag((x + 4, y + 2), (0, y + 3))
    logger.expect(b"\x1b[I\x1b[<0;5;3M\x1b[<32;1;4M\x1b[<0;1;4m")
    outer.mouse(WHEEL_UP, x, y)
    outer.type("\x1b[O\x1b[I")
    outer.click(SIDEBAR + 1, y)
    logger.expect(b"\x1b[<64;1;1M\x1b[O\x1b[I\x1b[O")


def test_a_symbol_can_be_the_prefix(home, attach):
    home.configure('prefix = "`"')
    logger = home.logger("logger")
    outer = attach("logging")
    outer.type("a``b`c")
    logger.expect(b"a`b")
    until_equal(home.names, ["logger", "bash"])


def test_keys_can_be_rebound(home, attach):
    home.configure('prefix = "C-a"\n[keys]\nsplit-right = "|"\n[direct_keys]\nlast-pane = "alt+o"\n')
    logger = home.logger("logger")
    outer = attach("ctrl+a ? help")
    outer.type("\x02\x01%\x01|")
    until_equal(home.names, ["logger", "bash"])
    outer.type("\x1box")
    logger.expect(b"\x02x")


def test_no_two_actions_share_a_default_key():
    keys = [key for action in ACTIONS for key in action.keys]
    assert len(keys) == len(set(keys))
