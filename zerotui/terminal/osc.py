"""Operating system commands set titles, links, folders, notices, the clipboard, prompts and status."""

import re
from urllib.parse import unquote

from zerotui.terminal import program_status, query_replies
from zerotui.terminal.effects import EchoedQuery, LimitPassed, Notify, SetClipboard
from zerotui.terminal.screen import Screen
from zerotui.text.strings import one_line

MAX_LINK_LENGTH = 2048
_LONG_LINK = LimitPassed(f"printed a link of over {MAX_LINK_LENGTH:,} characters, which shows as plain text")
_SHELL_STATES = {"A": "idle", "B": "idle", "C": "working", "D": "idle"}


def run(screen: Screen, body: str, terminator: str) -> None:
    command, _, rest = body.partition(";")
    match command:
        case "0" | "2":
            screen.reported.title = one_line(rest)
        case "7":
            if url := re.fullmatch(r"file://[^/]*(/.{0,4096})", rest):
                screen.reported.folder = re.sub(r"^/(?=[A-Za-z]:/)", "", unquote(url[1]))  # as in /C:/Users
        case "9" if rest.startswith("9;"):  # the same, as prompts for Windows Terminal say it
            if folder := re.fullmatch(r'"?((?:[A-Za-z]:\\|/(?!/))[^"]{0,4096})"?', rest[2:]):
                screen.reported.folder = folder[1]
        case "8":
            target = rest.partition(";")[2]
            if len(target) > MAX_LINK_LENGTH:
                target = ""
                screen.effects.append(_LONG_LINK)
            link = one_line(target, MAX_LINK_LENGTH)
            screen.style = screen.styles.intern(screen.styles.styles[screen.style]._replace(link=link))
        case "9" if rest and not re.match(r"\d{1,2}(;|$)", rest):  # numbers are ConEmu's, such as progress
            screen.effects.append(Notify("", one_line(rest)))
        case "10" | "11":
            for number, request in zip(range(int(command), 12), rest.split(";"), strict=False):
                if request == "?":
                    query_replies.default_color(screen, number, terminator)
        case "52":
            encoded = "".join(rest.partition(";")[2].split())
            # The request to read, "?", decodes to nothing and is never answered.
            if copied := program_status.from_base64(encoded):
                screen.effects.append(SetClipboard(copied))
        case "133":
            screen.reported.shell_state = _SHELL_STATES.get(rest[:1], screen.reported.shell_state)
            if rest.startswith("A"):  # whatever reported has left
                screen.reported.status.clear()
        case "777" if rest.startswith("notify;"):
            title, _, text = rest.removeprefix("notify;").partition(";")
            screen.effects.append(Notify(one_line(title), one_line(text)))
        case "7501" if rest == "?":
            screen.effects.append(EchoedQuery(f"\x1b]7501;?{terminator}"))
        case "7501":
            screen.reported.turns += program_status.apply(screen.reported.status, rest)
