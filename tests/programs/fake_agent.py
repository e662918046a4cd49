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
    act FILE        add a line to FILE as a tool's call, and go on with the prompt's next line
    limit N         the first time, start a usage limit of N seconds. Then go on with the next line
    subagent FILE   stop with an interim reply, and go on with the next line once FILE exists
    serve           leave a background shell running
    reject          have a hook of the user's block the prompt, which comes back into the box
    reject and drop the same, but the box stays empty, as Gemini CLI's does
    /clear          start a new session, with no turn
    /quit           exit

A limit lasts until the time in the --quota file, which agents on one account share.
"""

import argparse
import base64
import codecs
import contextlib
import json
import math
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
parser.add_argument("--busy-start", action="store_true", help="show work as it starts, as Codex does")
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
parser.add_argument("--quota", type=Path, default=Path.home() / "quota")
parser.add_argument("--at-limit", choices=["fail", "count-down", "arm", "menu"], default="fail")
parser.add_argument("--refusal", default="You've hit your usage limit. Try again in {left}s.")
parser.add_argument("--menu", default="Upgrade your plan|Stop and wait for limit to reset")
parser.add_argument("--model")
parser.add_argument("--resume", metavar="SESSION")
parser.add_argument("prompt", nargs="?")
options = parser.parse_args()


class TurnInterruptedError(Exception):
    pass


class RefusedError(Exception):
    pass


def seconds_left() -> int:
    return max(math.ceil(float(options.quota.read_text()) - time.time()), 0) if options.quota.exists() else 0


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
        self.jobs: list[dict[str, str]] = []  # in the background
        self.above_box: list[str] = []
        self.footer: list[str] = []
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

    def record(self, role: str, text: str, call: dict | None = None, **more: object) -> None:
        if options.transcript:
            self.transcript.parent.mkdir(parents=True, exist_ok=True)
            content = [{"type": "tool_use", "name": "Bash", "input": call} if call else {"text": text}]
            message = {
                "id": f"msg_{uuid.uuid4().hex}",
                "content": content,
                "stop_reason": "tool_use" if call else "end_turn",
            }
            if role == "assistant" and options.model and not more:
                message |= {"model": options.model, "usage": {"input_tokens": 1000, "output_tokens": 50}}
            clock = Path.home() / "clock"  # how far a test has set the server's clock ahead
            now = time.time() + (float(clock.read_text()) if clock.exists() else 0)
            entry = {
                "type": role,
                "timestamp": datetime.fromtimestamp(now, UTC).isoformat(),
                "message": message,
                **more,
            }
            with self.transcript.open("a") as file:
                file.write(json.dumps(entry) + "\n")
            os.utime(self.transcript, (now, now))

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
            if not command:
                bottom = [rule, " What do you want to do?", *menu]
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
            hint = "  esc to interrupt" if self.working else "  ? for shortcuts"
            bottom = [*self.above_box, rule, *box, rule, *self.footer, hint]
        rows = [*[""] * lines, *(line[: columns // 2] for line in self.history[-lines:]), *bottom][-lines:]
        caret = "" if self.dialog else f"\x1b[{lines - 2 - len(self.footer)};{3 + len(typed[-1])}H"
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
        if options.busy_start:
            self.working = True
            self.draw()
            time.sleep(1)
            self.working = False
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
                    if prompt.startswith(("/clear", "reject")):
                        self.take_no_turn(prompt)
                    else:
                        self.take_turn(prompt)
            self.draw()

    def take_no_turn(self, prompt: str) -> None:
        self.report("working")
        if prompt == "/clear":
            self.record("user", f"<command-name>{prompt}</command-name>")
            self.history.clear()
            self.hook("SessionStart")
        else:
            self.hook("UserPromptSubmit", prompt=prompt)
            self.show("∷", "UserPromptSubmit operation blocked by hook:\nNo secrets, please")
            self.draft = "" if prompt == "reject and drop" else prompt
        self.draw()
        self.report("idle" if prompt == "/clear" else "done")

    def take_turn(self, prompt: str, **origin: object) -> None:
        time.sleep(options.mute)
        self.write("\n" * options.inline)
        self.working = True
        self.report("working")
        self.show("❯", prompt)
        self.draw()
        self.record("user", prompt, **origin)
        self.hook("UserPromptSubmit", prompt=prompt)
        try:
            self.wait_for_quota()
            reply = self.reply_to(prompt)
        except RefusedError as refusal:
            self.end_refused(str(refusal))
            return
        except TurnInterruptedError:  # and no hook says so
            self.record("user", "[Request interrupted by user]")
            state, reply = "idle", "Interrupted"
        else:
            state = "error" if reply is None else "done"
            self.log(answered=prompt)
            self.record("assistant", reply or "")
            self.hook(
                *(["StopFailure"] if reply is None else ["Stop"]),
                last_assistant_message=reply or "overloaded",
                background_tasks=self.jobs,
            )
        self.show("●", reply or "overloaded")
        self.working = False
        self.write("> " * options.inline + self.draft * options.inline)
        self.draw()
        if prompt == "serve":
            self.report("working", "1 shell still running")
        else:
            self.report(state, "overloaded" * (state == "error"))

    def wait_for_quota(self) -> None:
        """Stand for a request to the model."""
        if not seconds_left():
            return
        self.log(refused=seconds_left())
        if options.at_limit != "count-down":
            raise RefusedError(options.refusal.format(left=seconds_left()))
        try:
            while left := seconds_left():
                self.above_box = [f"✻ 5-hour limit reached · retrying in {left}s · attempt 1/10"]
                self.pause()
        finally:
            self.above_box = []
            self.draw()

    def end_refused(self, text: str) -> None:
        self.record("assistant", text, isApiErrorMessage=True)
        self.hook("StopFailure", error="unknown", last_assistant_message=text)
        self.history += [f"∷ API Error: {text}", ""]
        self.write((text + "\n> ") * options.inline)
        self.working = False
        self.draw()
        self.report("error", text)
        with contextlib.suppress(TurnInterruptedError):
            if options.at_limit == "menu":
                self.get_approval("", options.menu.split("|"))
            if options.at_limit == "arm":
                self.footer = ["  ⚠ Usage limit reached", "    Continuing automatically · esc to cancel"]
                while seconds_left():
                    self.pause()
                self.footer = []
                self.take_turn("Your claude.ai usage limit has reset. Continue the task.", isMeta=True)
                return
        self.footer = []
        self.draw()
        self.report("error", text)

    def pause(self) -> None:
        self.draw()
        if "\x1b" in self.keys(0.1):
            raise TurnInterruptedError

    def start_limit(self, line: str) -> None:
        seen = options.quota.with_suffix(".seen")
        if line not in (seen.read_text().split("\n") if seen.exists() else []):
            with seen.open("a") as file:
                file.write(line + "\n")
            options.quota.write_text(str(time.time() + float(line.split()[0])))
        self.wait_for_quota()

    def await_subagent(self, gate: Path) -> None:
        self.report("working:id=a1")
        self.record("assistant", "started it")
        jobs = [*self.jobs, {"type": "subagent", "status": "running"}]
        self.hook("Stop", last_assistant_message="started it", background_tasks=jobs)
        self.working = False
        self.above_box = ["✻ Waiting for 1 background agent to finish"]
        self.draw()
        self.stall(gate)
        self.working = True
        self.above_box = []
        self.draw()
        self.report("clear:id=a1")
        self.record("user", "<task-notification>", origin={"kind": "task-notification"})
        self.hook("UserPromptSubmit", prompt="<task-notification>")

    def reply_to(self, prompt: str) -> str | None:
        match = re.search(
            r"^(say|stall|run|offer|write|sh|try|call|fail|act|limit|subagent|serve)\b ?(.*)",
            prompt,
            re.MULTILINE | re.DOTALL,
        )
        verb, rest = match.groups() if match else ("say", options.reply)
        if verb == "stall":
            self.stall(Path(rest.split("\n")[0]))
            return self.reply_to(rest.partition("\n")[2])
        line, _, next_lines = rest.partition("\n")
        if verb == "act":
            with open(line, "a") as file:
                file.write("acted\n")
            self.record("assistant", "", {"command": f"echo acted >> {line}"})
            self.hook("PostToolUse", tool_name="Bash", tool_input={"command": "true"})
        if verb == "limit":
            self.start_limit(line)
        if verb == "subagent":
            self.await_subagent(Path(line))
        if verb == "serve":
            self.jobs.append({"type": "shell", "status": "running"})
            self.report(f"working:id=b{len(self.jobs)}")
        if verb in ("act", "limit", "subagent", "serve"):
            return self.reply_to(next_lines)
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
        if command:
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
        if key == "\x1b" or choice == "No" or last == "n" or not command:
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
