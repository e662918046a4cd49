"""These tests use real Python plugins and MCP servers."""

import json
import socket
import subprocess
import sys

import pytest

from tests.support import coder, needs
from tests.support.endpoint import calls, says
from tests.support.home import PROGRAMS, is_running
from tests.support.plans import fill
from tests.support.waiting import until

pytestmark = pytest.mark.long

SIMPLE = '''\
import os, pathlib, time
from typing import Literal
from zerotui.tools import tool

pathlib.Path("loaded").touch()

@tool("Repeat a word.")
def repeat(word: str, times: int = 2, case: Literal["low", "up"] = "low") -> str:
    """Args:
        word: What to say.
    """
    print("noise on standard output")
    return (word.upper() if case == "up" else word) * times

@tool("Misbehave.", risk_level="high")
def misbehave(how: str):
    {"raise": lambda: 1 / 0, "exit": lambda: os._exit(9), "hang": lambda: time.sleep(300)}[how]()
'''
STATEFUL = """\
from zzm_agent.core.plugin import BasePlugin

class Counter(BasePlugin):
    def initialize(self, context):
        self.n, self.root = context.config["start"], context.root

    def register_tools(self, registry):
        @registry.tool("Count.")
        def up() -> int:
            self.n += 1
            return self.n

    def shutdown(self):
        (self.root / "closed").write_text(str(self.n))

plugin = Counter()
"""


def use(chat, endpoint, tool, **arguments):
    endpoint.will(calls(tool, **arguments), says("over"))
    assert chat("go") == "over"
    return endpoint.last_said()


def test_plugins_load_only_once_trusted_and_reload(home, endpoint):
    home.configure("command_seconds = 4")
    tools = home.folder / ".zerotui/tools"
    fill(
        tools,
        {
            "simple.py": "\ufeff" + SIMPLE.replace("\n", "\r\n"),
            "broken.py": "\nimport missing",
            "_no.py": "1/0",
        },
    )
    with coder.Chat(home, yes=True) as chat:
        assert "not trusted" in chat("/tools")
        assert not (home.folder / "loaded").exists()
        said = chat("/trust")
        assert "Added: repeat, misbehave." in said
        assert "broken.py is left out: ModuleNotFoundError: No module named 'missing' (line 2)" in said
        assert "\nHIHIHI\n" in use(chat, endpoint, "repeat", word="hi", times=3, case="up")
        schema = coder.offered(endpoint)["repeat"]["parameters"]
        assert (schema["required"], schema["properties"]["case"]["enum"]) == (["word"], ["low", "up"])
        assert schema["properties"]["word"] == {"type": "string", "description": "What to say."}
        assert "valid integer" in use(chat, endpoint, "repeat", word="hi", times="many")
        for how, told in (("raise", "ZeroDivisionError"), ("exit", "status 9"), ("hang", "command_seconds")):
            assert told in use(chat, endpoint, "misbehave", how=how)
        assert "\nhihi\n" in use(chat, endpoint, "repeat", word="hi")

        fill(
            tools,
            {"simple.py": SIMPLE.replace("* times", "+ '!'").replace("misbehave", "grep"), "broken.py": ""},
        )
        said = chat("/reload")
        assert said.startswith("Removed: misbehave.\nUpdated: repeat.\ngrep of simple is left out")
        assert "\nhi!\n" in use(chat, endpoint, "repeat", word="hi")


def test_a_plugin_written_for_zzm_agent_runs_unchanged_at_its_risk_level(home, endpoint):
    manifest = {"name": "counter", "entry": "main.py", "namespace": "count", "risk_level": "medium"}
    config = "agent:\n  plugin_dirs: [mine]\nplugins:\n  counter:\n    start: 40\n"
    fill(
        home.folder,
        {"mine/c/plugin.json": json.dumps(manifest), "mine/c/main.py": STATEFUL, "config.yaml": config},
    )
    home.run("assistant", "trust")
    assert "not allowed" in coder.results(home, endpoint, calls("count_up"))[0]
    steps = calls("count_up"), calls("run_command", command="true"), calls("count_up")
    assert "\n42\n" in coder.results(home, endpoint, *steps, flags=("-y",))[2]
    until(lambda: (home.folder / "mine/c/closed").read_text() == "42")


def test_the_example_plugin_counts_lines(home, endpoint):
    home.configure(f'tool_folders = "{needs.ROOT / "examples/tools"}"')
    fill(home.folder, {"a.py": "1\n2\n", "b/c.py": "3\n"})
    assert '{".py": 3}' in coder.results(home, endpoint, calls("count_lines"))[0]


def test_mcp_servers_are_used_over_standard_streams_and_http(home, endpoint):
    program = [sys.executable, str(PROGRAMS / "mcp_tools.py")]
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    home.env["NAME"] = "Ada"
    home.configure(f"""
        [mcp.near]
        command = "{program[0]}"
        args = ["{program[1]}"]
        env = {{ COOK = "${{NAME}}" }}
        [mcp.far]
        url = "http://127.0.0.1:{port}/mcp"
        risk = "low"
        [mcp.gone]
        command = "no-such-program"
    """)

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*program, str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as far:
        try:
            until(is_up)
            with coder.Chat(home) as chat:
                assert "The MCP server gone is left out" in chat("/tools")
                assert "\n10 g" in use(chat, endpoint, "far_weigh", grams=5)
                assert "not allowed" in use(chat, endpoint, "near_weigh", grams=5)
                chat.flags["yes"] = True
                assert use(chat, endpoint, "near_burn").startswith("Failed:")
                assert "near failed" in use(chat, endpoint, "near_leave")
                told = use(chat, endpoint, "near_weigh", grams=5, times=3).split("\n")[1]
                assert told.startswith("15 g for Ada")
                chat.raw.call("assistant-close", session=chat.flags["session"])
            until(lambda: not is_running(int(told.split()[-1])))
        finally:
            far.kill()
