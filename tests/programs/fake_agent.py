"""This agent CLI has the quirks of the real ones, and no model. It logs each byte and each submission.

Its screen is laid out as Claude Code's is, and shows only the end of a long reply. With --inline it prints
line by line instead. A prompt picks its own reply:

    say TEXT        reply with TEXT
    stall FILE      work until FILE exists
    run COMMAND     ask for approval, then run it
    offer A|B|C     ask for approval with these options
    write FILE N    ask for approval to write N lines, of which the dialog shows those that fit
    sh COMMAND      run it unasked, and reply with its output and exit status
    try LINES       run each line as a call of its own, and tell the hooks how it went
    call TOOL JSON  call a tool of the MCP server that --mcp-config names
    fail            end the turn with an error
    /quit           exit
"""

import argparse
import base64
import codecs
import json
import os
import re
import select
import signal
import subprocess
import termios
import time
import tty
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

# A quicker Enter is a line break, as in Codex and Gemini CLI.
ENTER_AFTER_TYPING, ENTER_AFTER_PASTE = 0.12, 0.1
OPTIONS = ["Yes", "Yes, and never ask again", "No"]
TOKEN = re.compile(
    r"\x1b\[200~(?P<paste>.*?)\x1b\[201~|\x1b\].*?\x07|\x1b\[(?!200~)[0-?]*[@-~]|[^\x1b]", re.DOTALL
)

parser = argparse.ArgumentParser()
parser.add_argument("--log", type=Path, required=True)
parser.add_argument("--report", action="store_true", help="use OSC 7501, if its query is answered")
parser.add_argument("--inline", action="store_true")
parser.add_argument("--transcript", action="store_true")
parser.add_argument("--no-paste", action="store_true")
parser.add_argument("--no-hooks", action="store_true")
parser.add_argument("--start-after", type=float, default=0, help="and discard what was typed until then")
parser.add_argument("--mute", type=float, default=0, help="draw nothing for this long after a submission")
parser.add_argument("--swallow-enter", action="store_true", help="take the first Enter as a line break")
parser.add_argument("--lag", type=float, default=0, help="take this long over such a line break")
parser.add_argument("--late-work", action="store_true", help="show work as soon as text is pasted")
parser.add_argument("--blink", action="store_true", help="hide the box during the lag")
parser.add_argument("--hide-box", metavar="FOOTER", help="during a turn, show this and no box")
parser.add_argument("--settings", type=json.loads, default={})
parser.add_argument("--mcp-config", type=json.loads)
parser.add_argument("--reply", default="ok", help="to a prompt that picks none")
parser.add_argument("--window", type=int, help="the size of its context, for its hooks to state")
parser.add_argument("--model")
parser.add_argument("--resume", metavar="SESSION")
parser.add_argument("prompt", nargs="?")
options = parser.parse_args()


class TurnInterruptedError(Exception):
    pass


class Agent:
    def __init__(self) -> None:
        self.session = options.resume or str(uuid.uuid4())
        self.transcript = Path.home() / ".claude" / "projects" / "project" / f"{self.session}.jsonl"
        self.history: list[str] = []
        self.draft = ""
        self.working = self.reporting = False
        self.dialog: tuple[str, int] | None = None
        self.labels = OPTIONS
        self.content: list[str] = []  # of the file that the dialog is about
        self.unread = ""
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.too_soon_until = 0.0

    def write(self, text: str) -> None:
        data = text.replace("\n", "\r\n").encode()
        while data:
            data = data[os.write(1, data) :]

    def log(self, **entry: object) -> None:
        with options.log.open("a") as file:
            file.write(json.dumps(entry) + "\n")

    def report(self, state: str, message: str = "") -> None:
        if self.reporting:
            self.write(
                f"\x1b]7501;state={state}:app=fake:msg={base64.b64encode(message.encode()).decode()}\x1b\\"
            )

    def hook(self, event: str, **fields: object) -> None:
        fields |= {"transcript_path": str(self.transcript)} if options.transcript else {}
        fields |= {"context_window": {"context_window_size": options.window}} if options.window else {}
        payload = json.dumps({"hook_event_name": event, "session_id": self.session, **fields})
        for entry in [] if options.no_hooks else options.settings.get("hooks", {}).get(event, []):
            done = subprocess.run(
                entry["hooks"][0]["command"], shell=True, input=payload.encode(), capture_output=True
            )
            assert (done.returncode, done.stderr) == (0, b"")
            if done.stdout:
                added = json.loads(done.stdout)["hookSpecificOutput"]
                assert added["hookEventName"] == event == "UserPromptSubmit"
                self.log(context=added["additionalContext"])

    def record(self, role: str, text: str) -> None:
        if options.transcript:
            self.transcript.parent.mkdir(parents=True, exist_ok=True)
            message = {"id": str(uuid.uuid4()), "content": [{"text": text}], "stop_reason": "end_turn"}
            entry = {"type": role, "timestamp": datetime.now(UTC).isoformat(), "message": message}
            with self.transcript.open("a") as file:
                file.write(json.dumps(entry) + "\n")

    def show(self, mark: str, text: str) -> None:
        if not options.inline:
            self.history += [*(mark + " " + text.replace("\n", "\n  ")).split("\n"), ""]
        elif mark != "❯":
            self.write(text + "\n")

    def draw(self) -> None:
        if options.inline:
            return
        columns, lines = os.get_terminal_size()
        rule, typed = "─" * columns, self.draft.split("\n")
        if self.dialog:
            command, selected = self.dialog
            menu = [
                f" {'❯' if n == selected else ' '} {n + 1}. {label}" for n, label in enumerate(self.labels)
            ]
            fence = "╌" * columns
            bottom = [rule, " Bash command", fence, f" {command}", fence, " Do you want to proceed?", *menu]
            if self.content:
                numbered = [f" {n:3} {line}" for n, line in enumerate(self.content, 1)]
                bottom = [
                    rule,
                    " Create file",
                    fence,
                    *numbered,
                    fence,
                    f" Do you want to create {command}?",
                    *menu,
                ]
        elif self.working and options.hide_box:
            bottom = [rule, options.hide_box]
        else:
            typed = (
                [f"[Pasted text +{len(typed)} lines]"] if len(typed) > 3 or len(self.draft) > 60 else typed
            )
            box = [
                "❯ " + (typed[0] if self.draft else "\x1b[2mType a prompt\x1b[m"),
                *("  " + t for t in typed[1:]),
            ]
            bottom = [rule, *box, rule, "  esc to interrupt" if self.working else "  ? for shortcuts"]
        rows = [*[""] * lines, *(line[: columns // 2] for line in self.history[-lines:]), *bottom][-lines:]
        caret = "" if self.dialog else f"\x1b[{lines - 2};{3 + len(typed[-1])}H"
        self.write("\x1b[?2026h\x1b[H\x1b[2J" + "\n".join(rows) + caret + "\x1b[?2026l")

    def keys(self, seconds: float | None) -> list[str]:
        if not select.select([0], [], [], seconds)[0]:
            return []
        text = self.decoder.decode(os.read(0, 1 << 16))
        self.log(input=text)
        self.unread, keys = self.unread + text, []
        while token := TOKEN.match(self.unread):
            keys.append(token[0])
            self.unread = self.unread[token.end() :]
        if self.unread == "\x1b":
            self.unread = ""
            keys.append("\x1b")
        return keys

    def edit(self, key: str) -> bool:
        """Return whether the key submits."""
        now, added = time.monotonic(), ""
        if key == "\x1b]7501;?\x07":
            self.reporting = True
            self.report("idle")
        elif key.startswith("\x1b[200~"):
            added, self.too_soon_until = key[6:-6], now + ENTER_AFTER_PASTE
            self.working |= options.late_work
        elif key == "\r" and (
            now < self.too_soon_until or self.draft.endswith("\\") or options.swallow_enter
        ):
            added, options.swallow_enter = "\n", False
            self.write("\x1b[H\x1b[2J  esc to interrupt" * options.blink)
            time.sleep(options.lag)
        elif key == "\r":
            return bool(self.draft)
        elif key in "\x15\x7f":
            self.draft = self.draft[:-1] if key == "\x7f" else ""
            self.write("\r\x1b[K> " + self.draft if options.inline else "")
        elif len(key) == 1 and (key >= " " or key in "\n\t"):
            added, self.too_soon_until = key, now + ENTER_AFTER_TYPING
        self.draft += added
        self.write(added * options.inline)
        return False

    def run(self) -> None:
        time.sleep(options.start_after)
        tty.setraw(0, termios.TCSAFLUSH)
        self.write("\x1b[?2004h" * (not options.no_paste) + ("> " if options.inline else "\x1b[?1049h"))
        signal.signal(signal.SIGWINCH, lambda *_: self.draw())
        self.log(started={"session": self.session, "model": options.model, "folder": os.getcwd()})
        self.hook("SessionStart")
        self.draw()
        self.write("\x1b]7501;?\x07" * options.report)
        if options.prompt:
            self.log(submitted=options.prompt)
            self.take_turn(options.prompt)
        while True:
            for key in self.keys(None):
                if self.edit(key):
                    prompt, self.draft = self.draft, ""
                    self.log(submitted=prompt)
                    if prompt == "/quit":
                        return
                    self.take_turn(prompt)
            self.draw()

    def take_turn(self, prompt: str) -> None:
        time.sleep(options.mute)
        self.write("\n" * options.inline)
        self.working = True
        self.report("working")
        self.show("❯", prompt)
        self.draw()
        self.record("user", prompt)
        self.hook("UserPromptSubmit", prompt=prompt)
        try:
            reply = self.reply_to(prompt)
        except TurnInterruptedError:  # and no hook says so
            self.record("user", "[Request interrupted by user]")
            state, reply = "idle", "Interrupted"
        else:
            state = "error" if reply is None else "done"
            self.record("assistant", reply or "")
            self.hook(
                *(["StopFailure"] if reply is None else ["Stop"]),
                last_assistant_message=reply or "overloaded",
            )
        self.show("●", reply or "overloaded")
        self.working = False
        self.write("> " * options.inline + self.draft * options.inline)
        self.draw()
        self.report(state, "overloaded" * (state == "error"))

    def reply_to(self, prompt: str) -> str | None:
        match = re.search(
            r"^(say|stall|run|offer|write|sh|try|call|fail)\b ?(.*)", prompt, re.MULTILINE | re.DOTALL
        )
        verb, rest = match.groups() if match else ("say", options.reply)
        if verb == "stall":
            self.stall(Path(rest.split("\n")[0]))
            return self.reply_to(rest.partition("\n")[2])
        if verb == "try":
            for command in rest.split("\n"):
                self.try_out(command)
            return "tried"
        if verb == "offer":
            self.get_approval("true", rest.split("|"))
        if verb == "write":
            file, length = rest.split()
            self.get_approval(file, content=[f"line {n} of {file}" for n in range(1, int(length) + 1)])
        if verb == "run":
            self.get_approval(rest)
        if verb in ("run", "sh"):
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            done = subprocess.run(["bash", "-c", rest], text=True, **pipes)
            return f"{done.stdout}status {done.returncode}"
        return self.call(*rest.split(" ", 1)) if verb == "call" else None if verb == "fail" else rest

    def try_out(self, command: str) -> None:
        done = subprocess.run(["bash", "-c", command], text=True, input="", capture_output=True)
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if done.returncode:
            self.hook("PostToolUseFailure", **call, error=f"Exit code {done.returncode}\n{done.stderr}")
        else:
            self.hook("PostToolUse", **call, tool_response={"stdout": done.stdout, "interrupted": False})

    def stall(self, file: Path) -> None:
        while not file.exists():
            for key in self.keys(0.02):
                if key == "\x1b":
                    raise TurnInterruptedError
                self.edit(key)
                self.draw()

    def get_approval(self, command: str, labels: list[str] = OPTIONS, content: Sequence[str] = ()) -> None:
        """Enter approves, whatever was typed before it."""
        self.dialog, self.labels, self.content = (command, 0), labels, list(content)
        call = {"file_path": command, "content": "\n".join(content)} if content else {"command": command}
        self.hook("PermissionRequest", tool_input=call)
        self.write(f"Run {command}? [y/N] " * options.inline)
        self.draw()
        self.report("blocked:kind=permission", f"approve {command}" * options.inline)
        key = last = ""
        while key not in ("\r", "\x1b"):
            for pressed in self.keys(None):
                last, key = key, pressed
                self.dialog = (
                    command,
                    (self.dialog[1] + {"\x1b[B": 1, "\x1b[A": -1}.get(key, 0)) % len(labels),
                )
            self.draw()
        choice, self.dialog = labels[self.dialog[1]], None
        self.log(chose="No" if key == "\x1b" or last == "n" else choice)
        self.write("\n" * options.inline)
        if key == "\x1b" or choice == "No" or last == "n":
            raise TurnInterruptedError
        self.report("working")
        self.draw()

    def call(self, tool: str, arguments: str) -> str:
        server = options.mcp_config["mcpServers"]["zerotui"]
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "fake", "version": "1"},
        }
        requests = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {
                "id": 2,
                "method": "tools/call",
                "params": {"name": tool.lstrip("_"), "arguments": json.loads(arguments)},
            },
        ]
        # As Codex does, pass on almost none of the environment.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {"HOME": os.environ["HOME"]}}
        with subprocess.Popen([server["command"], *server["args"]], text=True, **pipes) as process:
            for request in requests:
                print(json.dumps({"jsonrpc": "2.0", **request}), file=process.stdin, flush=True)
                answer = json.loads(process.stdout.readline()) if "id" in request else None
        return answer["result"]["content"][0]["text"]


saved = termios.tcgetattr(0)
try:
    Agent().run()
finally:
    os.write(1, b"\x1b[?2004l" + (b"\r\n" if options.inline else b"\x1b[?1049l"))
    termios.tcsetattr(0, termios.TCSADRAIN, saved)
