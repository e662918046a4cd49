"""This loop reads requests and commands, and puts the coder's questions to the person."""

import io
import os
import re
import sys
from contextlib import closing, suppress

from zerotui.errors import ZerotuiError
from zerotui.features.assistant import schema
from zerotui.features.assistant.chat import keyboard
from zerotui.features.assistant.chat.plain_view import PlainView
from zerotui.features.assistant.chat.server_call import PendingCall, call
from zerotui.features.assistant.schema import ChatOpening, FlagValues, TurnEvent, TurnResult
from zerotui.text.strings import one_line, slash_command

_VERDICTS = {"y": "yes", "yes": "yes", "a": "always", "always": "always", "n": "no", "no": "no"}
_SHORTEST_ADVICE = 4  # anything shorter is a slip of the finger


class ChatRepl:
    """This class is the prompt of one `assistant chat`, from its greeting to its exit."""

    def __init__(self, opening: ChatOpening) -> None:
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        self._opening = opening
        self._is_attended = sys.stdin.isatty()
        self._view = PlainView()
        self._has_failed = False
        can_style = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        if self._is_attended and can_style and not opening["plain"]:
            from zerotui.features.assistant.chat.line_editor import reader
            from zerotui.features.assistant.chat.styled_view import StyledView

            self._view = StyledView(reader(self._opening))

    @property
    def _flags(self) -> FlagValues:
        return self._opening["flags"]

    def run(self) -> int:
        """Run until the input ends. With input from a file, the status says whether every line went well."""
        self._greet()
        with suppress(EOFError):
            while True:
                try:
                    text = self._view.read().strip()
                except KeyboardInterrupt:
                    if not self._is_attended:
                        raise
                    continue
                if text.lower() in ("/exit", "/quit"):
                    break
                if text:
                    self._take(text)
        with suppress(ZerotuiError):
            if call(schema.CHAT_CLOSE, session=self._flags["session"])["kept"] and self._is_attended:
                self._view.tell(f"To go on: zerotui assistant chat --session {self._flags['session']}")
        return int(self._has_failed and not self._is_attended)

    def _greet(self) -> None:
        if self._is_attended:
            home = re.escape(os.path.expanduser("~").rstrip("/"))
            folder = re.sub(rf"^{home}(?=/|$)", "~", self._flags["root"])
            self._view.tell(one_line(f"{folder} · {self._opening['model']}"), "heading")
            self._view.tell("Say what you want done. /help lists the commands, and Ctrl+D leaves.")
        for notice in self._opening["notices"]:
            self._view.tell(notice, "notice")
        if self._opening["recap"] and self._is_attended:
            self._view.tell(self._opening["recap"])

    def _take(self, text: str) -> None:
        try:
            with keyboard.echo(False), self._view.waiting():
                said = self._command(text) if slash_command(text) else self._turn(text)
            if said:
                self._view.tell(said, "reply")
        except KeyboardInterrupt:
            if not self._is_attended:
                raise
            self._view.tell("Cancelled.")
        except ZerotuiError as error:
            self._has_failed = True
            self._view.tell(str(error), "error")

    def _command(self, text: str) -> str:
        result = call(schema.CHAT_COMMAND, text=text, flags=self._flags)
        self._opening["flags"] = result["flags"]
        return result["text"]

    def _turn(self, text: str) -> str:
        turn = PendingCall(schema.CHAT_TURN, text=text, flags=self._flags, attended=self._is_attended)
        with closing(turn):
            for event in turn.events():
                self._view.show(event)
                if event["event"] == "ask" and self._is_attended:
                    self._ask(event, turn)
        self._has_failed |= not turn.result["ok"]
        return ""

    def _ask(self, event: TurnEvent, turn: PendingCall[TurnResult]) -> None:
        """Put a question to the person. The inbox has the same one, and the first answer counts."""
        always = f", a = always allow {one_line(event['always'], 60)}" if event["always"] else ""
        keyboard.forget_typed()
        while True:
            with keyboard.echo(True):
                self._view.prompt(f"y = yes, n = no{always}, or say what to do instead: ")
                try:
                    is_moot = turn.has_news_before(sys.stdin)
                except KeyboardInterrupt:
                    self._view.prompt("\n")
                    raise
                if is_moot:
                    keyboard.forget_typed()
                    self._view.prompt("answered in the inbox, or withdrawn\n")
                    return
                line = keyboard.read_line() or "no"
            verdict = _VERDICTS.get(re.sub(r"\W+|\b(please|thanks)\b", "", line.lower()))
            advice = "" if verdict else line.strip()
            is_offered = verdict and (always or verdict != "always")
            if is_offered or len(advice) >= _SHORTEST_ADVICE:
                break
        try:
            call(schema.CHAT_ANSWER, question=event["id"], verdict=verdict or "no", words=advice)
        except ZerotuiError as error:
            self._view.tell(f"{error} The inbox has the question, if it is still open.", "error")
