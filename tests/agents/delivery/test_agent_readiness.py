"""A first message waits until its agent has started, and has zerotui's MCP tools."""

from pathlib import Path

import pytest

from zerotui.agents.delivery.agent_readiness import Delay, delay_for_agent
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.evidence import Evidence
from zerotui.agents.detection.screen_rules import ScreenReading, ScreenText
from zerotui.agents.profile_loader import load_profiles
from zerotui.mux.typed_input import TypedInput
from zerotui.terminal.emulator import Emulator

PROFILES = load_profiles(Path("/nonexistent"))[0]
FREE_AT = 100.0


def reporting_idle(kind):
    agent = Agent("z1", kind, PROFILES[kind], 0)
    agent.reading = ScreenReading(ScreenText(Emulator(80, 24)), agent.profile)
    agent.latest = Evidence("idle", "report", "it reported idle")
    agent.progress.update(agent.latest, 0, FREE_AT)
    agent.free_since = FREE_AT
    return agent


def test_a_cli_is_given_time_to_start_the_mcp_server():
    agent = reporting_idle("claude")
    started_at = FREE_AT + agent.profile.startup_seconds
    assert delay_for_agent(agent, TypedInput(), FREE_AT) == Delay("it is starting", started_at)
    assert delay_for_agent(agent, TypedInput(), started_at) is None


@pytest.mark.parametrize("seconds", [0.1, 30])
def test_once_it_has_started_the_server_the_tools_decide(seconds):
    agent = reporting_idle("claude")
    agent.tools_due = FREE_AT + seconds
    assert delay_for_agent(agent, TypedInput(), FREE_AT) == Delay("it is starting", agent.tools_due)
    assert delay_for_agent(agent, TypedInput(), agent.tools_due) is None


def test_an_agent_that_gets_no_mcp_server_does_not_wait_for_one():
    assert delay_for_agent(reporting_idle("generic"), TypedInput(), FREE_AT) is None
