"""This script records the screens that the real CLIs show when the scripted model refuses them.

    ZEROTUI_AGENT_CLIS=FOLDER python -m tests.real.record_limits [AGENT...]

It writes tests/agents/detection/recordings/AGENT.jsonl, one screen to a line. Feeding a line's ``bytes`` to
an empty emulator of ``cols`` by ``rows`` gives that screen. The states are model-labelled, in ``SCENES``.
"""

import importlib
import json
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from http.server import ThreadingHTTPServer
from pathlib import Path

from ptyprocess import PtyProcess

from tests.real.conftest import KEY, OFFLINE, PORT, settings
from tests.support import needs
from zerotui.terminal.effects import Reply
from zerotui.terminal.emulator import Emulator

RECORDINGS = needs.ROOT / "tests/agents/detection/recordings"
FOLDER = Path("/tmp/demo")  # the CLIs show it
COLUMNS, ROWS = 100, 30
EVERY_WIDTH = (40, 50, 60, 80, 120, 200)
REPORT = re.compile(rb"\x1b\]7501;state=[^\x07\x1b]*(?:\x07|\x1b\\)")
INPUT_BOXES = {"claude": "❯", "codex": "›", "gemini": "Type your message", "opencode": "╹▀"}
SUBSCRIPTION = {
    "accessToken": KEY,
    "refreshToken": KEY,
    "expiresAt": 2**42,
    "scopes": ["user:inference", "user:profile"],
    "subscriptionType": "pro",
}

Refusal = tuple[int, dict[str, str | int]]  # an HTTP status, and the body's `error`

# These follow the providers' wording from memory, and were not compared with a hosted one's.
ANTHROPIC_CREDIT: Refusal = (
    400,
    {
        "type": "invalid_request_error",
        "message": "Your credit balance is too low to access the Anthropic API. "
        "Please go to Plans & Billing to upgrade or purchase credits.",
    },
)
OPENAI_CREDIT: Refusal = (
    429,
    {
        "type": "insufficient_quota",
        "code": "insufficient_quota",
        "message": "You exceeded your current quota, please check your plan and billing details.",
    },
)
GEMINI_CREDIT: Refusal = (
    402,
    {"code": 402, "message": "Your prepayment credits are depleted.", "status": "RESOURCE_EXHAUSTED"},
)
THROTTLED: Refusal = (429, {"type": "rate_limit_error", "message": "Too many requests."})
OVERLOADED: Refusal = (503, {"type": "server_error", "message": "The model is overloaded."})


@dataclass(frozen=True)
class Scene:
    """A scene is one prompt to a new CLI, and the screen that follows it at several widths."""

    name: str
    state: str
    what: str
    prompt: str
    shows: str  # a pattern that is on the screen once the scene is ready
    widths: tuple[int, ...] = (40, 100)
    refusal: Refusal | None = None
    then: tuple[str, str] | None = None  # a key to press next, and the pattern that it brings
    subscribed: bool = False
    options: tuple[str, ...] = ()


def limit(shows: str) -> Scene:
    return Scene("limit", "limited", "a two-hour limit", "limit 7200", shows, EVERY_WIDTH)


def credit(refusal: Refusal, shows: str) -> Scene:
    return Scene("credit", "credit", "spent credit", "say hello", shows, refusal=refusal)


def retrying(refusal: Refusal, shows: str) -> Scene:
    what = f"retrying after a {refusal[0]} that names no time"
    return Scene("retrying", "working", what, "say hello", shows, refusal=refusal)


def quote(name: str, message: str, shows: str) -> Scene:
    what = "a finished reply that ends by quoting a limit message"
    return Scene(name, "idle", what, f"say The log ends with:\n\n{message}", shows)


SCENES = {
    "claude": [
        limit("Request rejected"),
        Scene("countdown", "limited", "waiting out a 55 s limit", "limit 55", "retrying in", (40, 80, 200)),
        credit(ANTHROPIC_CREDIT, "Add funds"),
        retrying(THROTTLED, "attempt 4/"),
        Scene(
            "subscription",
            "limited",
            "a subscription's two-hour limit, set to continue by itself",
            "limit 7200",
            "Continuing automatically",
            subscribed=True,
        ),
        Scene(
            "subscription-cancelled",
            "limited",
            "a subscription's two-hour limit, after Esc has cancelled continuing",
            "limit 7200",
            "Continuing automatically",
            then=("\x1b", "continue cancelled"),
            subscribed=True,
        ),
        Scene(
            "subscription-menu",
            "limited",
            "the menu for a subscription's limit that resets on another day",
            "limit 200000",
            "Stop and wait",
            subscribed=True,
        ),
        quote(
            "quote",
            "∷ API Error: Request rejected (429) · This request would exceed your account's rate limit. "
            "Please try again later.",
            "· done",
        ),
        quote(
            "quote-subscription",
            "⎿  You've hit your 5-hour limit · resets 6:07pm (UTC)\n"
            "∷ Usage limit reached · set to continue automatically at 6:07pm",
            "· done",
        ),
    ],
    "codex": [
        limit("hit your usage limit"),
        Scene("another-day", "limited", "a limit that resets on another day", "limit 200000", "hit your"),
        credit(OPENAI_CREDIT, "Quota exceeded"),
        retrying(OVERLOADED, "Reconnecting"),
        quote(
            "quote",
            "■ You’ve hit your usage limit. Upgrade to Pro (https://chatgpt.com/explore/pro), visit "
            "https://chatgpt.com/settings/usage to purchase more credits or try again at 6:10 PM.",
            "Worked for",
        ),
    ],
    "gemini": [
        limit("Usage limit reached"),
        Scene("daily", "limited", "the daily quota, which names no time", "limit 20000", "Usage limit"),
        Scene(
            "stopped",
            "limited",
            "a two-hour limit, after Stop in its dialog",
            "limit 7200",
            "Usage limit reached",
            then=("2", "API Error"),
        ),
        Scene("no-dialog", "limited", "a 200 s limit, which fails with no dialog", "limit 200", "API Error"),
        credit(GEMINI_CREDIT, "API Error"),
        # With Auto, the request that picks a model is retried first, with no sign on the screen.
        replace(retrying(THROTTLED, "Attempt 3/"), options=("--model", "gemini-3.8-flash")),
        quote(
            "quote",
            "╭─────────────────────────────────────────────╮\n"
            "│ Usage limit reached for gemini-3.8-flash.   │\n"
            "│ Access resets at 6:10 PM UTC.               │\n"
            "│ ● 1. Keep trying                            │\n"
            "│   2. Stop                                   │\n"
            "╰─────────────────────────────────────────────╯",
            "✦ The log",
        ),
        quote(
            "quote-error", "✕ [API Error: You have exhausted your daily quota on this model.]", "✦ The log"
        ),
    ],
    "opencode": [
        limit("retrying in"),
        credit(OPENAI_CREDIT, "┃  You exceeded"),
        retrying(OVERLOADED, "attempt #3"),
        quote(
            "quote",
            "`⬝⬝⬝⬝⬝⬝⬝⬝ Rate limit reached for requests. Please try again in 7200s. "
            "[retrying in 1h 59m attempt #1]`",  # as code, or Markdown drops the brackets
            r"Mock model · \d",
        ),
    ],
}


class Model:
    """This is the scripted model server, which can also refuse every request in one given way."""

    def __init__(self, refusal: Refusal | None) -> None:
        script = importlib.import_module("mock_model")
        self.quota = script.Quota()

        class Handler(script.Handler):
            quota = self.quota

            def do_POST(self) -> None:  # noqa: N802
                if refusal is None:
                    return super().do_POST()
                self.rfile.read(int(self.headers["Content-Length"]))
                status, error = refusal
                return self.send_json({"error": error}, status)

        self._server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class Terminal:
    """A terminal runs one CLI in zerotui's emulator."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self._emulator = Emulator(COLUMNS, ROWS)
        self._output = bytearray()
        self._process = PtyProcess.spawn(command, cwd=FOLDER, env=env, dimensions=(ROWS, COLUMNS))

    def close(self) -> None:
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.close()

    def write(self, text: str) -> None:
        self._process.write(text.encode())

    def read_for(self, seconds: float) -> None:
        """Take in output for a fixed time, since a screen with a spinner is never at rest."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if select.select([self._process], [], [], 0.05)[0]:
                data = os.read(self._process.fd, 65536)
                self._output += data
                for effect in self._emulator.feed(data):
                    if isinstance(effect, Reply):
                        self.write(effect.text)

    def read_until(self, pattern: str) -> None:
        deadline = time.monotonic() + 120
        while not re.search(pattern, screen := "\n".join(self._emulator.screen_lines())):
            assert time.monotonic() < deadline, f"{pattern!r} never showed:\n{screen}"
            self.read_for(0.1)

    def resize(self, columns: int) -> None:
        self._emulator.resize(columns, ROWS)
        self._process.setwinsize(ROWS, columns)

    def drawing(self) -> str:
        """Return short output that draws the screen, with its cursor, title and last status report."""
        emulator = self._emulator
        rows, (x, y, shows_cursor, _) = emulator.view()
        parts = ["\x1b[?1049h"] if emulator.is_full_screen else []
        for number, row in enumerate(rows, 1):
            if line := emulator.lines([row], ansi=True)[0]:
                parts.append(f"\x1b[{number}H{line}")
        parts.append(f"\x1b[{y + 1};{x + 1}H\x1b[?25{'h' if shows_cursor else 'l'}")
        if emulator.input_modes.bracketed_paste:
            parts.append("\x1b[?2004h")
        parts.append(f"\x1b]2;{emulator.reported.title}\x07")
        parts += [report.decode() for report in REPORT.findall(self._output)[-1:]]
        return "".join(parts)


def set_up(home: Path, *, subscribed: bool) -> dict[str, str]:
    """Write the CLIs' settings, and return their whole environment."""
    files = settings(FOLDER, trusted=True)
    path = f"{Path(needs.program('node')).parent}:/usr/bin:/bin"
    env = OFFLINE | {
        "HOME": str(home),
        "PATH": path,
        "TERM": "xterm-256color",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
    }
    if subscribed:
        files[".claude/.credentials.json"] = {"claudeAiOauth": SUBSCRIPTION}
        del env["ANTHROPIC_API_KEY"]
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return env


def record(agent: str, scene: Scene, home: Path) -> Iterator[dict[str, object]]:
    program = str(Path(os.environ["ZEROTUI_AGENT_CLIS"]).resolve() / "node_modules/.bin" / agent)
    env = set_up(home, subscribed=scene.subscribed)
    version = re.findall(
        r"\d+\.\d+\.\d+", subprocess.check_output([program, "--version"], env=env, text=True)
    )[0]
    with (
        closing(Model(scene.refusal)) as model,
        closing(Terminal([program, *scene.options], env)) as terminal,
    ):
        terminal.read_until(INPUT_BOXES[agent])
        terminal.read_for(5)  # some draw the box before they take input
        terminal.write(f"\x1b[200~{scene.prompt}\x1b[201~")
        terminal.read_for(2)
        terminal.write("\r")
        terminal.read_until(scene.shows)
        if scene.then:
            key, shows = scene.then
            terminal.read_for(1)  # a new dialog may ignore keys
            terminal.write(key)
            terminal.read_until(shows)
        for columns in scene.widths:
            terminal.resize(columns)
            terminal.read_for(2.5)
            yield {
                "name": f"{agent}-{scene.name}-{columns}",
                "agent": agent,
                "version": version,
                "cols": columns,
                "rows": ROWS,
                "state": scene.state,
                "what": scene.what,
                "recorded": int(time.time()),
                "resets_at": model.quota.resets_at or None,
                "bytes": terminal.drawing(),
            }


def enter_own_network() -> None:
    """Run this script again with only loopback, and so that no process outlives it."""
    unshare = [needs.program("unshare"), "--net", "--pid", "--kill-child", "--mount-proc"]
    if os.getuid() != 0:
        unshare.append("--map-root-user")
    script = f'{needs.program("ip")} link set lo up && exec "$@"'
    os.execv(unshare[0], [*unshare, "sh", "-c", script, "sh", *sys.orig_argv])


def main() -> None:
    if os.getpid() != 1:
        enter_own_network()
    assert Path("/proc/net/route").read_text().splitlines()[1:] == [], "this network is not only loopback"
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(needs.shared("agent-clis")))
    FOLDER.mkdir(exist_ok=True)
    for agent in sys.argv[1:] or SCENES:
        lines = []
        for scene in SCENES[agent]:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
                lines += [json.dumps(each, ensure_ascii=False) for each in record(agent, scene, Path(home))]
        (RECORDINGS / f"{agent}.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
