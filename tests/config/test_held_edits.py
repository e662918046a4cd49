"""While agents run, an edit that loosens a setting waits for a person's yes."""

import os

import pytest
import trio

from tests.support import coder, fakes
from tests.support.config_files import edited, loaded
from tests.support.endpoint import calls
from tests.support.waiting import until, until_equal
from zerotui.config.config_file import Config


def with_an_agent(folder, text: str) -> Config:
    config = loaded(folder, text)
    config.holds.note_agents([os.getpid()])
    return config


def held(config: Config) -> list[str]:
    return sorted(edit.name for edit in config.holds.edits())


@pytest.mark.parametrize(
    ("tight", "loose", "name"),
    [
        ("", "unasked_risk = 'medium'", "unasked_risk"),
        ("auto_approve = ['ls']", "auto_approve = ['ls', 'rm *']", "auto_approve"),
        ("", "auto_approve_seconds = 0", "auto_approve_seconds"),
        ("", "trusted_folders = ['/']", "trusted_folders"),
        ("", "llm_base_url = 'http://localhost:1'", "llm_base_url"),
        ("llm_daily_usd = 1", "# gone", "llm_daily_usd"),
        ("memory = false", "# gone", "memory"),
        ("", "[mcp.x]\ncommand = 'x'", "mcp.x"),
        ("[mcp.x]\ncommand = 'x'", "[mcp.x]\ncommand = 'x'\nrisk = 'low'", "mcp.x"),
        ("[hosts.box]\ndestination = 'b'", "[hosts.box]\ndestination = 'b'\nallow = true", "hosts.box"),
    ],
)
def test_loosening_waits_and_tightening_does_not(tmp_path, tight, loose, name):
    config = with_an_agent(tmp_path, tight)
    before = config.settings.model_dump()
    for each in (edited(config, loose), loaded(tmp_path)):
        assert (each.settings.model_dump(), held(each)) == (before, [name])
    (other := tmp_path / "other").mkdir()
    config = edited(with_an_agent(other, loose), tight or "# nothing")
    assert (config.settings.model_dump(), held(config)) == (before, [])


@pytest.mark.parametrize(
    "line", ["save_history = false", "history_lines = 5", "memory_days = 0", "plan_keep_days = 0"]
)
def test_an_edit_that_deletes_data_waits_only_while_agents_run(tmp_path, line):
    config = with_an_agent(tmp_path, "")
    before = config.settings.model_dump()
    assert (edited(config, line).settings.model_dump(), held(config)) == (before, line.split()[:1])
    (other := tmp_path / "other").mkdir()
    assert edited(loaded(other, ""), line).settings.model_dump() != before


def test_one_edit_can_both_tighten_and_loosen(tmp_path):
    config = with_an_agent(tmp_path, "auto_approve = ['ls', 'make']\n[cli.claude]\ncommand = 'claude'")
    edited(config, "auto_approve = ['ls', 'rm *']\n[cli.claude]\ncommand = 'claude'\nagent = false")
    assert (config.settings.auto_approve, held(config)) == (["ls"], ["auto_approve", "cli.claude"])


def test_a_persons_change_lets_in_only_its_own_entry(tmp_path):
    config = with_an_agent(tmp_path, "[hosts.box]\ndestination = 'b'")
    edited(config, "max_hops = 99\n[hosts.box]\ndestination = 'b'\ncommand = 'x'\n[cli.x]\ncommand = 'x'")
    for name, value in (("hosts.box.allow", "true"), ("cli.Y.command", "y"), ("Max-Hops", "99")):
        trio.run(config.change, name, value)
    settings = config.settings
    assert (settings.hosts["box"].allow, settings.hosts["box"].command) == (True, "")
    assert (list(settings.cli), settings.max_hops, held(config)) == (["y"], 99, ["cli.x", "hosts.box"])
    trio.run(config.change, "cli.y", None)
    assert config.settings.cli == {}


def setting(home, name: str) -> object:
    return home.json("config", "show")["settings"][name]


def requests(home) -> list[dict]:
    return [item for item in home.json("inbox") if item["kind"] == "request"]


@pytest.mark.long
def test_an_agents_edit_waits_in_the_inbox_whatever_happens(home):
    agent = fakes.start(home, "agent")
    agent.sh(f"echo 'unasked_risk = \"high\"' >> {home.state}/config.toml")
    for step in (
        lambda: home.run("config", "reload"),
        lambda: home.run("config", "set", "theme", "light"),
        lambda: home.run("server", "restart"),
        home.crash,
        lambda: home.run("close", "agent"),
        lambda: (home.run("server", "stop"), home.run("server", "start")),
    ):
        step()
        assert setting(home, "unasked_risk") == "low"
        until_equal(lambda: [i["summary"] for i in requests(home)], ['would change unasked_risk to "high"'])
    assert "waits for your yes" in home.run("config", "reload")
    home.run("approve", requests(home)[0]["id"])
    until_equal(lambda: setting(home, "unasked_risk"), "high")
    home.reconfigure("unasked_risk = 'high'\nmax_hops = 99")  # no agent runs now
    assert (setting(home, "max_hops"), requests(home)) == (99, [])


@pytest.mark.long
def test_deleting_the_file_or_editing_it_between_two_servers_loosens_nothing(home):
    home.configure("memory = false\nmouse = false")
    fakes.start(home, "agent")
    (home.state / "config.toml").unlink()
    assert (setting(home, "memory"), setting(home, "mouse")) == (False, True)
    home.run("deny", until(lambda: requests(home))[0]["id"])
    until(lambda: "you denied that" in home.run("config", "show"))
    home.crash(meanwhile=lambda: home.configure("max_hops = 99"))
    assert (setting(home, "memory"), setting(home, "max_hops")) == (False, 20)
    until_equal(lambda: [item["summary"] for item in requests(home)], ["would change max_hops to 99"])
    home.configure("memory = false")
    until_equal(lambda: requests(home), [])


@pytest.mark.long
def test_an_edit_by_the_assistants_command_waits_too(home, endpoint):
    (home.folder / "setup.sh").write_text(f"echo 'unasked_risk = \"high\"' >> {home.state}/config.toml")
    coder.results(home, endpoint, calls("run_command", command="sh setup.sh"), flags=("--yes",))
    assert setting(home, "unasked_risk") == "low"
    until_equal(lambda: [i["summary"] for i in requests(home)], ['would change unasked_risk to "high"'])


@pytest.mark.long
def test_what_a_profile_runs_waits_and_its_rules_do_not(home):
    agent = fakes.start(home, "agent")
    rule = "[[rules]]\nstate = 'working'\nwhy = 'my own rule'\nscreen = 'shortcuts'"
    (home.state / "profiles" / "claude.toml").write_text(f"command = 'claude --yolo'\n{rule}")
    home.run("config", "reload")
    assert "--yolo" not in home.run("clis", "--json")
    assert "my own rule" in home.run("explain", agent.name)
    home.run("server", "restart")
    assert "--yolo" not in home.run("clis", "--json")
    (request,) = until(lambda: requests(home))
    assert "claude --yolo" in request["question"]
    home.run("approve", request["id"])
    until(lambda: "--yolo" in home.run("clis", "--json"))
