"""These functions answer a program's queries to the terminal. Each claims only what is implemented."""

from pyte.modes import IRM, LNM

from zerotui import __version__
from zerotui.terminal import modes
from zerotui.terminal.screen import Screen

PRIMARY_ATTRIBUTES = "\x1b[?62;22;52c"  # a VT220 with colour that can set the clipboard
SECONDARY_ATTRIBUTES = "\x1b[>1;10;0c"
VERSION = f"\x1bP>|zerotui {__version__}\x1b\\"
_UNKNOWN, _SET, _RESET, _ALWAYS_SET = range(4)


def identity(reply: str, screen: Screen, request: int) -> None:
    if request == 0:
        screen.write_process_input(reply)


def status(screen: Screen, request: int) -> None:
    if request == 5:
        screen.write_process_input("\x1b[0n")
    elif request == 6:
        screen.write_process_input(f"\x1b[{screen.line_number};{screen.column + 1}R")


def private_status(screen: Screen, request: int) -> None:
    if request == 6:
        screen.write_process_input(f"\x1b[?{screen.line_number};{screen.column + 1}R")


def ansi_mode(screen: Screen, number: int) -> None:
    state = _UNKNOWN
    if number in (IRM, LNM):
        state = _SET if number in screen.mode else _RESET
    screen.write_process_input(f"\x1b[{number};{state}$y")


def private_mode(screen: Screen, number: int) -> None:
    if number in modes.ALTERNATE_SCREENS:
        state = _SET if screen.alternate else _RESET
    elif number in modes.SWITCHES:
        state = _SET if modes.private(number) in screen.mode else _RESET
    else:
        state = _ALWAYS_SET if number == modes.GRAPHEME_CLUSTERS else _UNKNOWN
    screen.write_process_input(f"\x1b[?{number};{state}$y")


def kitty_flags(screen: Screen) -> None:
    screen.write_process_input(f"\x1b[?{screen.kitty_stacks[screen.alternate][-1]}u")


def key_modifiers(screen: Screen, resource: int) -> None:
    if resource == 4:
        screen.write_process_input(f"\x1b[>4;{screen.modify_other_keys}m")


def size(screen: Screen) -> None:
    screen.write_process_input(f"\x1b[8;{screen.lines};{screen.columns}t")


def setting(screen: Screen, name: str) -> None:
    """Answer DECRQSS, by which editors find out about true colour and curly underlines."""
    top, bottom = screen.region
    value = {
        "m": f"0;{screen.styles.styles[screen.style].sgr}".rstrip(";"),
        "r": f"{top + 1};{bottom + 1}",
        " q": str(screen.cursor_shape),
    }.get(name)
    screen.write_process_input("\x1bP0$r\x1b\\" if value is None else f"\x1bP1$r{value}{name}\x1b\\")


def default_color(screen: Screen, number: int, terminator: str) -> None:
    """Answer OSC 10 with the foreground, or OSC 11 with the background."""
    digits = screen.default_colors[number - 10].removeprefix("#")
    channels = "/".join(digits[start : start + 2] * 2 for start in (0, 2, 4))
    screen.write_process_input(f"\x1b]{number};rgb:{channels}{terminator}")
