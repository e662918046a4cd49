"""A pane that a real CLI opens gets what the CLI itself started with, and not its tool's environment."""

import json

import psutil
import pytest

from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.timeout(600)

OWN = ("ZEROTUI_PANE", "ZEROTUI_MARK")


def variables_of(home, name: str) -> dict[str, str]:
    found = psutil.Process(home.pane(name)["pid"]).environ()
    return {name: value for name, value in found.items() if name not in OWN}


def open_through_mcp(home, kind: str, agent: str) -> None:
    home.run("wait", agent, "--until", "idle", patience=240)
    home.run("grant", agent)
    arguments = json.dumps({"name": "opened", "command": ["cat"]})
    home.run("ask", agent, f"call {'new' if kind == 'codex' else '_new'} {arguments}", patience=240)


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "opencode"])
def test_a_pane_opened_through_mcp_has_the_agents_variables(kind, home, clis):
    if kind == "gemini":
        home.run("integrate", "install", kind)
    home.env["DEPLOY_TOKEN"] = "not the server's"
    clis.launch(kind)
    open_through_mcp(home, kind, kind)
    assert variables_of(home, "opened") == variables_of(home, kind)
    assert variables_of(home, "opened")["DEPLOY_TOKEN"] == "not the server's"


def test_a_pane_opened_through_geminis_shell_has_its_key_and_runs_git_hooks(home, clis):
    clis.launch("gemini")
    home.run("wait", "gemini", "--until", "idle", patience=240)
    home.run("grant", "gemini")
    home.run("send", "gemini", "run zerotui new --name opened -- cat")
    home.run("wait", "gemini", "--until", "blocked", patience=240)
    home.run("approve", "gemini")
    until(lambda: "opened" in home.names(), patience=120)
    variables = variables_of(home, "opened")
    assert "core.hooksPath" not in variables.values()
    assert "GEMINI_API_KEY" in variables
    assert variables == variables_of(home, "gemini")


def test_codex_started_by_hand_passes_on_its_own_variables(home, clis):
    home.run("integrate", "install", "codex")
    clis.check_isolation()
    home.run("send", home.shell("own"), "DEPLOY_TOKEN=typed codex")
    home.run("wait", "own", "--until", "blocked", patience=240)
    home.wait("own", "Hooks need review")
    home.run("approve", "own")
    until_equal(lambda: home.pane("own")["agent"], "codex")
    open_through_mcp(home, "codex", "own")
    assert variables_of(home, "opened")["DEPLOY_TOKEN"] == "typed"
