"""Profiles, launch flags, `integrate`, skills and the MCP server."""

import json
import random
import tomllib

import pytest
import trio
from mcp import Client, StdioServerParameters

from tests.support import fakes
from tests.support.waiting import until, until_equal
from zerotui.agents import integration
from zerotui.agents.catalog import load
from zerotui.core import jsonc
from zerotui.core.errors import ZerotuiError


def write_profile(home, name: str, content: str | bytes) -> None:
    (home.state / "profiles").mkdir(parents=True, exist_ok=True)
    (home.state / "profiles" / name).write_bytes(content.encode() if isinstance(content, str) else content)


def test_built_in_definitions_say_how_to_install_and_cannot_be_deleted(home):
    home.configure('[cli.codex]\ncommand = "codex --model small"\n[cli.aider]\ncommand = ""')
    write_profile(home, "netclaw.toml", "command = []")
    found = {cli["name"]: cli for cli in home.json("clis")}
    assert set(found) == {"shell", "assistant", "claude", "codex", "gemini", "opencode", "aider", "netclaw"}
    assert all(
        cli["agent"] and cli["install"] and not cli["installed"]
        for name, cli in found.items()
        if name not in ("shell", "assistant")
    )
    assert "zerotui install gemini" in home.fails(1, "new", "--agent", "gemini")


def test_codex_gets_its_flags_however_it_is_defined_and_a_wrapper_gets_none(home):
    home.configure('[cli.small]\ncommand = "codex --model small"\nagent = true')
    program = home.root / "codex"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    program.chmod(0o700)
    home.env["PATH"] += f":{home.root}"

    def arguments(*words: str) -> list[str]:
        home.run("wait", pane := home.run("new", "--size", "300x30", *words), "--exit")
        return home.run("read", pane, "--all").split("\n")

    for kind in ("codex", "small"):
        given = arguments("--agent", kind)
        assert given.count("--no-daemon") == 1
        settings = tomllib.loads("\n".join(word for word in given if "=" in word))
        assert settings["mcp_servers"]["zerotui"]["args"] == ["mcp"]
    assert home.pane("small")["command"] == ["codex", "--model", "small"]
    assert arguments("--agent", "codex", "--", "echo", "only") == ["only"]


def test_a_users_profile_adds_an_agent(home):
    profile = r"""
        Command = ["sh", "-c", "while printf 'ready: ' && read x; do echo BUSY; sleep 1; echo got $x; done"]
        startup-seconds = 0
        [Box]
        pattern = '^ready: ?(?P<text>.*)\Z'
        means_idle = true
        [[Rules]]
        State = "working"
        screen = 'BUSY\Z'
    """
    write_profile(home, "Mine.TOML", b"\xef\xbb\xbf" + profile.replace("\n", "\r\n").encode())
    home.run("new", "--agent", "MINE")
    assert home.run("ask", "mine", "this") == "BUSY\ngot this"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (
            'install = "x"\nproceses = ["x"]',
            "line 2: proceses: not a key of a profile. Did you mean 'processes'?",
        ),
        ('[[rules]]\nstate = "idle"\nscreen = "("', "line 3: rules.screen: it is not a regular expression"),
        ('[[rules]]\nstate = "idle"', "needs a title or a screen"),
        ('box.pattern = "x"', "(?P<text>...)"),
        ('extends = "cladue"', "Did you mean 'claude'?"),
        ("rules = 3", "rules: Input should be a valid list"),
        ("command = ", "not valid TOML"),
    ],
)
def test_a_wrong_profile_is_named_and_the_built_in_one_stays(content, complaint, tmp_path):
    (tmp_path / "claude.toml").write_text(content)
    profiles, (problem,) = load(tmp_path)
    assert complaint in problem
    assert profiles["claude"].processes == ["claude"]


def test_a_slow_pattern_cannot_stall_the_server(home):
    write_profile(home, "generic.toml", "[[rules]]\nstate = 'idle'\nscreen = '(a|aa)+\\d'")
    home.logger("agent", "a" * 80, "--agent", "generic")
    assert home.json("explain", "agent")["state"] == "unknown"
    until(lambda: "too long to match" in (home.state / "server.log").read_text())


ORIGINALS = [
    None,
    "",
    "{}",
    "{ }\n",
    '{"theme":"dark","hooks":{"Stop":[{"hooks":[{"type":"command","command":"mine"}]}]}}',
    '\ufeff{\r\n\t// 내 설정\r\n\t"permissions": {"allow": [], /* none */},\r\n\t"url": "//x", // last\r\n}',
    json.dumps({"mcpServers": {"other": {"command": "x"}}, "mcp": {}, "n": 1.50}, indent=4) + "\n",
]
TOML_ORIGINALS = [None, "", 'model = "x" # mine', '\ufeff[mcp_servers.other]\r\ncommand = "y"\r\n']


def targets_of(kind: str, folder) -> list[integration.Target]:
    profile = load(folder)[0][kind]
    return [
        integration.Target(profile, part, folder / "a b" / "zerotui", {"HOME": str(folder)})
        for part in profile.config
    ]


def contents(folder) -> dict:
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in folder.rglob("*")}


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "opencode"])
def test_uninstall_exactly_undoes_install(kind, tmp_path):
    for number, (as_json, as_toml) in enumerate(zip(ORIGINALS, TOML_ORIGINALS * 2, strict=False)):
        (folder := tmp_path / str(number)).mkdir()
        targets, receipts = targets_of(kind, folder), {}
        for target in targets:
            if (text := {".json": as_json, ".toml": as_toml}.get(target.path.suffix)) is not None:
                target.path.parent.mkdir(parents=True, exist_ok=True)
                target.path.write_bytes(text.encode())
        before = contents(folder)
        assert not any(target.is_installed() for target in targets)
        assert all(integration.install(targets, receipts))
        assert all(target.is_installed() for target in targets)
        assert not any(integration.install(targets, receipts))
        integration.uninstall(targets, json.loads(json.dumps(receipts)))
        assert contents(folder) == before


@pytest.mark.parametrize("original", ORIGINALS[2:])
def test_uninstall_keeps_what_was_edited_since(original, tmp_path):
    targets, receipts = targets_of("claude", tmp_path), {}
    (settings := targets[0].path).parent.mkdir()
    settings.write_bytes(original.encode())
    integration.install(targets, receipts)
    settings.write_bytes(settings.read_bytes().replace(b"{", b'{"model": "opus", // later\n', 1))
    integration.uninstall(targets, receipts)
    text = settings.read_bytes().decode()
    assert jsonc.parse(text).value == {"model": "opus", **jsonc.parse(original).value}
    assert text.count("//") == original.count("//") + 1


def test_uninstall_leaves_entries_that_were_there_before(tmp_path):
    targets, receipts = targets_of("gemini", tmp_path), {}
    (settings := targets[0].path).parent.mkdir()
    settings.write_text(original := '{"mcpServers": {"zerotui": {"command": "mine"}}}')
    integration.install(targets, receipts)
    settings.write_text(settings.read_text() + "\n")
    for _ in range(2):  # the second time there is no receipt
        integration.uninstall(targets, receipts)
        assert settings.read_text() == original + "\n"


def test_any_member_can_be_taken_out_of_json():
    chance = random.Random(3)
    for _ in range(200):
        data = {
            name: chance.choice([1, "a,//", [], {"x": [2]}])
            for name in chance.sample("abcd", chance.randint(1, 4))
        }
        gone = chance.choice(list(data))
        text = jsonc.without(json.dumps(data, indent=chance.choice([None, 2])), [gone])
        assert json.loads(text) == {name: value for name, value in data.items() if name != gone}


@pytest.mark.parametrize("broken", ['{"a": 1', "[]", '{"mcpServers": []}', '{"mcpServers": null}', "\udcff"])
def test_a_file_that_cannot_be_edited_changes_nothing(broken, tmp_path):
    (tmp_path / ".claude.json").write_bytes(broken.encode(errors="surrogateescape"))
    before = contents(tmp_path)
    with pytest.raises(ZerotuiError, match=r"claude\.json.*Nothing was changed"):
        integration.install(targets_of("claude", tmp_path), {})
    assert contents(tmp_path) == before


def test_integrate_follows_links_and_the_callers_variables(home):
    (home.root / "elsewhere").mkdir()
    (dotfile := home.root / "dotfile.toml").write_text("# mine\n")
    (home.root / "elsewhere" / "config.toml").symlink_to(dotfile)
    env = {**home.env, "CODEX_HOME": str(home.root / "elsewhere")}
    assert not home.json("integrate", "status", "codex", env=env)["installed"]
    assert "review the hooks" in home.run("integrate", "install", "Codex", env=env)
    assert home.json("integrate", "status", "codex", env=env)["installed"]
    home.run("server", "restart")
    dotfile.write_text('model = "later"\n' + dotfile.read_text())
    home.run("integrate", "uninstall", "codex", env=env)
    assert dotfile.read_text().strip() == 'model = "later"\n# mine'
    assert [path.name for path in (home.root / "elsewhere").iterdir()] == ["config.toml"]
    assert "names no settings" in home.fails(2, "integrate", "install", "aider")


def test_starter_skills_are_imported_and_listed_with_macros(home):
    home.configure('[macros]\nship = "Run the tests,\\nthen commit."')
    assert {file["status"] for file in home.json("skills", "import")["files"]} == {"written"}
    edited = home.folder / ".claude" / "skills" / "zerotui" / "SKILL.md"
    assert edited.read_text() == (home.folder / ".agents" / "skills" / "zerotui" / "SKILL.md").read_text()
    edited.write_bytes(
        "\ufeff---\r\nname: zerotui\r\ndescription: >\r\n  Mine,\r\n  folded.\r\n---\r\n".encode()
    )
    assert "--force" in home.run("skills", "import")

    home.logger("codex", "", "--agent", "codex")
    fakes.start(home, "claude")
    menu = home.json("skills", "ls", "claude")
    assert [entry["text"] for entry in menu] == [
        "Run the tests,\nthen commit.",
        "/zerotui",
        "/zerotui-review",
    ]
    assert menu[1]["description"] == "Mine, folded."
    assert home.json("skills", "ls", "codex")[1]["text"] == "$zerotui"
    assert "zerotui ask TARGET" in home.run("help", "agents")

    home.logger("gemini", "", "--agent", "gemini")
    for pane, file, text in (
        ("claude", ".claude/commands/fix.md", "---\ndescription: Mend it\n---\nFix $ARGUMENTS"),
        ("gemini", ".gemini/commands/fix.toml", 'description = "Mend it"\nprompt = "Fix"'),
    ):
        (home.folder / file).parent.mkdir(parents=True)
        (home.folder / file).write_text(text)
        (home.folder / file).with_name("wrong.toml").write_text("=")
        command = {"name": "fix", "kind": "command", "description": "Mend it", "text": "/fix"}
        assert home.json("skills", "ls", pane)[-1] == command


def test_the_mcp_server_through_the_official_client(home):
    agent = fakes.start(home, "agent")

    async def session() -> None:
        server = StdioServerParameters(command=home.executable, args=["mcp"], env=home.env, cwd=home.folder)
        async with Client(server) as client:

            async def call(tool: str, **arguments: object) -> tuple[bool, str]:
                result = await client.call_tool(tool, arguments)
                return result.is_error, result.content[0].text

            tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            assert set(tools) == {
                "list",
                "read",
                "send",
                "ask",
                "wait",
                "new",
                "tell",
                "recall",
                "remember",
                "credit",
                "pdsa",
            }
            assert (tools["send"]["required"], "raw" in tools["send"]["properties"]) == (
                ["target", "text"],
                False,
            )
            assert await call("new", name="job", command=["sh", "-c", "echo 안녕; exec cat"]) == (False, "z2")
            assert await call("wait", target="job", match="안.") == (False, "안녕")
            assert await call("read", target="job", lines=1) == (False, "안녕")
            assert await call("send", target="agent", text="-", wait=True) == (False, "delivered")
            assert await call("ask", target="agent", text="say yes") == (False, "yes")
            assert "idle" in (await call("list"))[1]
            assert await call("tell", text=["all done"]) == (False, "done")
            for tool, arguments, complaint in [
                ("read", {"target": "x"}, "No pane"),
                ("ask", {}, "needs"),
                ("wait", {"target": "job"}, "one of match, idle_ms"),
                ("key", {}, "no tool"),
            ]:
                failed, text = await call(tool, **arguments)
                assert (failed, complaint in text) == (True, True)

            agent.stall()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(lambda: call("ask", target="agent", text="cancelled"))
                await trio.to_thread.run_sync(until, lambda: home.json("queue", "ls"))
                nursery.cancel_scope.cancel()
            await trio.to_thread.run_sync(until_equal, lambda: home.json("queue", "ls"), [])

    trio.run(session)
