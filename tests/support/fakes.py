"""Starting tests/programs/fake_agent.py in a pane."""

import json
import sys
from pathlib import Path

from tests.support.home import PROGRAMS, Home
from tests.support.waiting import until, until_equal

# The evidence that each kind gives of its state, and the record that it keeps of its replies.
KINDS = {
    "reporting": ["--report"],
    "hooked": [],
    "recorded": ["--no-hooks", "--transcript"],
    "inline": ["--report", "--inline"],
}


class Fake:
    def __init__(self, home: Home, name: str) -> None:
        self.name = name
        self.log = home.root / f"{name}.jsonl"
        self.log.touch()
        self._home = home

    def _logged(self, kind: str) -> list:
        lines = self.log.read_text().split("\n")[:-1]
        return [entry[kind] for entry in map(json.loads, lines) if kind in entry]

    def prompts(self) -> list[str]:
        return self._logged("submitted")

    def answered(self) -> list[str]:
        """The prompts that its model has not refused."""
        return self._logged("answered")

    def refusals(self) -> int:
        return len(self._logged("refused"))

    def contexts(self) -> list[str]:
        """What hooks have added to its prompts."""
        return self._logged("context")

    def starts(self) -> list[dict[str, str]]:
        return self._logged("started")

    def choices(self) -> list[str]:
        return self._logged("chose")

    def received(self) -> str:
        return "".join(self._logged("input")).replace("\x1b]7501;?\x07", "")

    def state(self) -> str:
        return self._home.pane(self.name)["state"]

    def becomes(self, state: str) -> None:
        until_equal(self.state, state)

    def stall(self, then: str = "") -> Path:
        """Keep it working until the returned file exists."""
        gate = self._home.root / f"{self.name}-{len(self.prompts())}.gate"
        assert self._home.run("send", self.name, f"stall {gate}\n{then}".strip(), "--wait") == "delivered"
        return gate

    def block(self, command: str = "touch made") -> None:
        self._home.run("send", self.name, f"run {command}", "--wait")
        self._home.run("wait", self.name, "--until", "blocked")

    def sh(self, command: str) -> str:
        """Have it run a command, as an agent's tool would."""
        return self._home.run("ask", self.name, f"sh {command}")


def install_as_claude(home: Home) -> Path:
    """With that name it gets Claude Code's profile and launch flags."""
    program = home.root / "programs" / "claude"
    if not program.exists():
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!{sys.executable}\n" + (PROGRAMS / "fake_agent.py").read_text())
        program.chmod(0o700)
        home.env["PATH"] = f"{program.parent}:{home.env['PATH']}"
        (home.state / "profiles").mkdir(parents=True, exist_ok=True)
        (home.state / "profiles" / "claude.toml").write_text("startup_seconds = 0.2")
    return program


def start(
    home: Home, name: str, kind: str = "reporting", *flags: object, pane: tuple = (), ready: bool = True
) -> Fake:
    fake = Fake(home, name)
    arguments = ["--log", fake.log, *KINDS[kind], *flags]
    if kind == "inline":
        home.run("new", "--name", name, *pane, "--", sys.executable, PROGRAMS / "fake_agent.py", *arguments)
    else:
        home.run("new", "--name", name, "--agent", "claude", *pane, "--", install_as_claude(home), *arguments)
    if ready:
        home.run("wait", name, "--until", "idle")
    return fake


def start_in_shell(home: Home, pane: str, log: str = "", folder: str = ".") -> Fake:
    """Start it by hand in a pane's shell, whose PATH must have it."""
    fake = Fake(home, log or pane)
    fake.name = pane
    home.run("send", "--shell", pane, f"cd {folder}; claude --report --transcript --log {fake.log}")
    until(fake.starts)
    fake.becomes("idle")
    return fake


def define(home: Home, name: str = "helper") -> Fake:
    """Make it the CLI ``claude``, for what launches agents by itself. All that are launched share the log."""
    fake = Fake(home, name)
    command = [str(install_as_claude(home)), "--log", str(fake.log), "--report"]
    with (home.state / "config.toml").open("a") as file:
        file.write(f"\n[cli.claude]\ncommand = {json.dumps(command)}\n")
    return fake


def define_other(home: Home, name: str = "other", *flags: object) -> Fake:
    """Define a CLI of that name, on an account and a quota of its own."""
    fake = Fake(home, name)
    command = [
        install_as_claude(home),
        "--log",
        fake.log,
        "--report",
        "--quota",
        home.root / f"{name}.quota",
        *flags,
    ]
    with (home.state / "config.toml").open("a") as file:
        file.write(f"\n[cli.{name}]\ncommand = {json.dumps(list(map(str, command)))}\nagent = true\n")
        file.write(f"env.CLAUDE_CONFIG_DIR = {json.dumps(str(home.root / name))}\n")
    return fake


def end_limit(home: Home, quota: str = "quota") -> None:
    """Have the fakes' provider take requests again."""
    (home.root / quota).with_suffix(".new").write_text("0")
    (home.root / quota).with_suffix(".new").replace(home.root / quota)
