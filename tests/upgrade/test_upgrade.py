"""What a released version stored and started is whole, and works, under the present code.

Each subject is a generator. Up to its ``yield`` it runs the release, and so may use only the release's
commands. After that it runs the present code. Building the wheels needs a package index.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pytest

from tests.support import chat, coder, fakes, plugins, usage_records
from tests.support.endpoint import Endpoint, calls, says
from tests.support.git_repo import Repo
from tests.support.home import Home, is_running
from tests.support.machines import Machine
from tests.support.outer_terminal import PREFIX
from tests.support.plans import contents, fill
from tests.support.waiting import until, until_equal
from tests.upgrade.releases import RELEASES, Installation, Wheel, present_wheel, released_wheel

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]

TOOL = '''from zerotui.tools import tool

@tool(risk_level="low")
def double(n: int) -> int:
    """Double a number."""
    return 2 * n
'''


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory) -> Wheel:
    return released_wheel(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def present(tmp_path_factory) -> Wheel:
    return present_wheel(tmp_path_factory.mktemp("present"))


@pytest.fixture(scope="module")
def never_upgraded(release, tmp_path_factory) -> Installation:
    return Installation(tmp_path_factory.mktemp("never-upgraded"), release)


def losses(old: Any, new: Any, where: str) -> Iterator[str]:
    """How the new result fails to hold the old. It may gain keys, and a list may gain entries with ids."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from losses(value, new.get(key, "<missing>"), f"{where}: {key}")
    elif isinstance(old, list) and isinstance(new, list):
        if all(isinstance(each, dict) and "id" in each for each in (*old, *new)):
            new = [each for each in new if each["id"] in [one["id"] for one in old]]
        if len(old) != len(new):
            yield f"{where} was {old!r}, and is {new!r}"
        for index, pair in enumerate(zip(old, new, strict=False)):
            yield from losses(*pair, f"{where}[{index}]")
    elif old != new:
        yield f"{where} was {old!r}, and is {new!r}"


def without(value: Any, keys: tuple[str, ...]) -> Any:
    if isinstance(value, dict):
        return {key: without(each, keys) for key, each in value.items() if key not in keys}
    return [without(each, keys) for each in value] if isinstance(value, list) else value


@dataclass
class Upgrade:
    """The scene of one upgrade, and the results that must be the same after it."""

    home: Home
    repo: Repo
    box: Machine
    endpoint: Endpoint
    is_live: bool  # programs keep running
    views: dict[str, Callable[[], Any]] = field(default_factory=dict)

    def keeps(self, *words: object, but: tuple[str, ...] = ()) -> None:
        """This command's JSON must not change, but for these keys."""
        self.views[" ".join(map(str, words))] = lambda: without(self.home.json(*words), but)

    def look(self) -> dict[str, Any]:
        return {name: view() for name, view in self.views.items()}

    def agent(self, name: str) -> fakes.Fake:
        return fakes.start(self.home, name, "hooked", "--transcript")


Steps = Iterator[None]
SUBJECTS: list[Callable[[Upgrade], Steps]] = []


def subject(steps: Callable[[Upgrade], Steps]) -> Callable[[Upgrade], Steps]:
    SUBJECTS.append(steps)
    return steps


def own_panes(home: Home) -> list[dict[str, Any]]:
    """What another host has open is not stored here."""
    return [pane for pane in home.json("ls") if "host" not in pane]


def texts(agent: fakes.Fake) -> list[str]:
    return [prompt.split("\n")[-1] for prompt in agent.prompts()]


@subject
def settings(up: Upgrade) -> Steps:
    """Some are looser than the defaults. They were in force, so they need no new approval."""
    home, file = up.home, up.home.state / "config.toml"
    fill(home.state, {"themes/mine.toml": 'primary = "#ff8800"\n'})
    home.reconfigure(
        file.read_text() + '# Mine\ntheme = "mine"\nprefix = "C-a"\nmessages_per_minute = 99\n'
        'auto_approve = ["make test"]\n[macros]\nship = "Test, then commit."\n'
        '[cli.greet]\ncommand = ["sh", "-c", "echo $WORD; cat"]\nenv = { WORD = "defined" }\n'
    )
    home.run("config", "set", "history_lines", 20_000)
    up.keeps("config", "show")
    up.views["config.toml"] = file.read_text
    yield
    home.wait(home.run("new", "--agent", "greet"), "^defined")
    home.run("config", "set", "sidebar_width", 30)
    assert "# Mine" in file.read_text()


@subject
def layout(up: Upgrade) -> Steps:
    home, other = up.home, up.home.root / "other"
    other.mkdir()
    home.run("workspace", "add", other, "--name", "다른 곳")
    home.shell("left", "--cwd", other, "--size", "150x45")
    home.shell("right", "--split", "right", "--of", "left")
    home.shell("below", "--split", "down", "--of", "right")
    home.run("resize", "left", "right", 7)
    home.run("rename", "below", "corner")
    home.script("ended", "echo last words; exit 7")
    home.attempt("wait", "ended", "--exit")
    home.run("worktree", "add", "topic")
    changing = () if up.is_live else ("pid", "alive", "paused", "state", "queued", "exit_code")
    up.views["panes"] = lambda: without(own_panes(home), changing)
    up.views["workspaces"] = lambda: [
        each for each in home.json("workspace", "ls") if ":" not in each["name"]
    ]
    up.keeps("worktree", "ls")
    last = max(int(pane["id"][1:]) for pane in home.json("ls"))
    yield
    assert home.pane("ended")["exit_code"] == 7
    assert "last words" in home.run("read", "ended")
    assert home.run("ask", "left", "pwd") == str(other)
    assert int(home.shell("newer", "--split", "down", "--of", "left")[1:]) > last
    assert home.run("ask", "newer", "echo $((6*7))") == "42"


@subject
def journals(up: Upgrade) -> Steps:
    home, stop = up.home, up.home.root / "stop-counting"
    home.shell("long")
    home.run("ask", "long", r"printf '\e[1;31m%s\e[m 한글 and plain\n' $(seq 12000)")
    home.wait("long", r"^\$ $")
    history = home.json("read", "long", "--all", "--ansi")["lines"]
    history = [line for line in history if "한글" in line]
    assert len(history) > 12_000
    home.script("counter", f"until [ -e {stop} ]; do echo $((++n)); sleep 0.05; done; echo over; cat")
    home.wait("counter", "^1$")
    yield
    assert home.json("read", "long", "--all", "--ansi")["lines"][: len(history)] == history
    stop.touch()
    if up.is_live:
        home.wait("counter", "^over")
    else:
        assert home.pane("counter")["paused"]
    counted = [int(line) for line in home.json("read", "counter", "--all")["lines"] if line.isdecimal()]
    assert counted == list(range(1, counted[-1] + 1))


@subject
def queue(up: Upgrade) -> Steps:
    home, agent = up.home, up.agent("busy")
    home.run("ask", "busy", "say hello")  # 780577d may learn the session only once a turn has ended
    gate = agent.stall()
    home.run("send", "busy", "say too late", "--expire", 0.1)
    until(lambda: any(item["kind"] == "undelivered" for item in home.json("inbox")))
    for text in ("say first", "say 두 번째"):
        assert home.run("send", "busy", text).startswith("queued")
    up.views["undelivered"] = lambda: [
        without(item, ("name",)) for item in home.json("inbox") if item["kind"] == "undelivered"
    ]
    if up.is_live:
        up.keeps("queue", "ls", "busy", "--all", but=("reason",))
    yield
    gate.touch()
    assert home.run("ask", "busy", "say last") == "last"
    assert texts(agent)[2:] == ["say first", "say 두 번째", "say last"]
    assert len(agent.starts()) == (1 if up.is_live else 2)
    assert len({start["session"] for start in agent.starts()}) == 1


@subject
def dock(up: Upgrade) -> Steps:
    home = up.home
    home.run("bot-chat", "The build is green. 빌드 성공", "--from", "builder")
    with home.connect() as raw:
        assert raw.call("chat", targets=["left"], text="true from the dock")["value"] == []
    said = chat.lines(home)
    assert len(said) == 2
    yield
    assert chat.lines(home)[:2] == said


@subject
def memory(up: Upgrade) -> Steps:
    home = up.home
    home.run("memory", "add", "The database listens on port 5432", "--tags", "db", "--title", "Port")
    home.run("memory", "add", "Releases are cut on Fridays")
    home.run("memory", "retire", "k2")
    home.run("memory", "propose", "Clearing the cache hides the bug", "--why", "I saw it")
    up.repo.commit({"guide.md": "# Deploying\n\nUse the blue cluster.\n"})
    home.run("knowledge", "init")
    home.run("pdsa", "plan", "speed up the search", "--expect", "p95 < 200 ms")
    home.run("pdsa", "do", "an index")
    up.keeps("memory", "ls", "--all")
    up.keeps("memory", "show", "k2")
    up.keeps("memory", "review", "list")
    up.keeps("memory", "turns")
    up.keeps("pdsa", "status", "--all")
    yield
    assert "port 5432" in home.run("memory", "search", "which port has the database")
    assert "blue cluster" in home.run("memory", "search", "deploying to the cluster")
    assert "hides the bug" not in home.run("memory", "search", "clearing the cache")
    home.run("memory", "review", "approve", "k3")
    assert "hides the bug" in home.run("memory", "search", "clearing the cache")
    assert "met" in home.run("pdsa", "study", "100")


@subject
def plans(up: Upgrade) -> Steps:
    home, folder = up.home, up.home.root / "files"
    fill(folder, original := {"notes.txt": b"notes\n", "config.ini": b"debug = on\r\nname = caf\xc3\xa9\r\n"})

    def create(*steps: dict) -> tuple[str, ...]:
        (file := home.root / "plan.json").write_text(json.dumps({"steps": steps}))
        plan = home.json("plan", "create", file, "--root", folder)
        up.keeps("plan", "show", plan["id"])
        return "plan", "apply", plan["id"], "--digest", plan["digest"]

    edit = {"edit": "config.ini", "old": "debug = on", "new": "debug = off"}
    applied = create({"move": "notes.txt", "to": "docs/notes.txt"}, edit)
    assert home.attempt(*applied).returncode == 0
    waiting = create({"write": "later.txt", "content": "later\n"})
    up.keeps("plan", "ls")
    yield
    assert contents(folder).keys() == {"docs/notes.txt", "config.ini"}
    assert home.attempt(*waiting).returncode == 0
    assert home.attempt("plan", "undo", applied[2], "--yes").returncode == 0
    assert contents(folder) == original | {"later.txt": b"later\n"}


@subject
def grants_and_hooks(up: Upgrade) -> Steps:
    """The agent holds the hooks and the MCP server that the release gave it."""
    home, agent, file = up.home, up.agent("helper"), up.home.root / ".gemini" / "settings.json"
    home.run("grant", "helper")
    assert home.run("ask", "helper", "say before") == "before"
    fill(home.root, {".gemini/settings.json": (own := '{\n  // Mine\n  "theme": "dark"\n}\n')})
    home.run("integrate", "install", "gemini")
    up.keeps("integrate", "status", "gemini")
    yield
    answer = home.json("ask", "helper", "say after")
    assert (answer["source"], answer["reply"]) == ("hook", "after")
    assert "corner" in home.run("ask", "helper", "call list {}")
    assert home.json("status")["version"] in agent.sh("zerotui --version")
    assert agent.sh("zerotui send right 'echo gran\"\"ted'").endswith("status 0")
    home.wait("right", "^granted")
    assert "grant" in fakes.Fake(home, "busy").sh("zerotui send right 'echo not granted'")
    home.run("integrate", "uninstall", "gemini")
    assert file.read_text() == own


@subject
def comments(up: Upgrade) -> Steps:
    home = up.home
    up.repo.write({"src/util.py": "x = 2\n"})
    home.run("review", "comment", "src/util.py:1", "Why two?")
    up.keeps("review")
    yield
    home.run("review", "send", "helper")
    until(lambda: any("Why two?" in prompt for prompt in fakes.Fake(home, "helper").prompts()))


@subject
def graphs(up: Upgrade) -> Steps:
    home, agent, gate = up.home, up.agent("worker"), up.home.root / "task.gate"

    def create(first: str) -> str:
        tasks = [
            {"key": "a", "prompt": first},
            {"key": "b", "prompt": "say b", "deps": ["a"], "check": "true"},
        ]
        (file := home.root / "graph.json").write_text(json.dumps({"name": "pair", "tasks": tasks}))
        return home.run("orchestrate", "create", file)

    def run(graph: str, *options: str) -> int:
        return home.attempt("orchestrate", "run", graph, "--agent", "worker", *options).returncode

    done, under_way, not_run = create("say early"), create(f"stall {gate}\nsay slow"), create("say late")
    assert run(done) == run(under_way, "--detach") == 0
    until(lambda: len(agent.prompts()) == 3)
    up.keeps("orchestrate", "status", done)
    up.keeps("orchestrate", "status", not_run)
    yield
    gate.touch()
    assert run(under_way) == (0 if up.is_live else 1)  # a task that loses its agent fails
    assert run(not_run) == 0
    assert texts(agent) == ["say early", "say b", "say slow", *["say b"] * up.is_live, "say late", "say b"]


@subject
def automations(up: Upgrade) -> Steps:
    home = up.home
    home.run("automation", "create", "every 3d", "helper", "say on schedule", "--name", "often")
    home.run("automation", "create", "weekdays 09:00", "AI", "Who?", "--tz", "Asia/Seoul", "--name", "off")
    home.run("automation", "pause", "off")
    up.keeps("automation", "ls", but=("seconds",))
    yield
    home.run("automation", "run", "often")
    until(lambda: texts(fakes.Fake(home, "helper")).count("say on schedule") == 1)


@subject
def conversations(up: Upgrade) -> Steps:
    home, endpoint, folder = up.home, up.endpoint, up.home.root / "code"
    fill(folder, {"parse.py": "x = 1\n", ".zerotui/tools/doubling.py": TOOL})
    home.run("assistant", "trust", folder)
    flags = "--root", folder, "--session", "fixing", "--yes"
    edit = calls("read_file", path="parse.py"), calls("edit_file", path="parse.py", old="1", new="2")
    coder.results(home, endpoint, *edit, flags=flags, text="Make it two")
    before = endpoint.requests[-1]["messages"][1:]
    up.keeps("assistant", "session", "ls", "--all")
    up.keeps("assistant", "session", "show", "fixing")
    yield
    endpoint.will(says("Yes."))
    assert home.run("assistant", "run", "Is it two?", *flags) == "Yes."
    assert not list(losses(before[1:], endpoint.requests[-1]["messages"][2 : len(before) + 1], "history"))
    assert "Make it two" in endpoint.requests[-1]["messages"][1]["content"]
    assert "double" in coder.offered(endpoint)  # the folder is still trusted
    assert (folder / "parse.py").read_text() == "x = 2\n"
    home.run("assistant", "undo", *flags[:4])
    assert (folder / "parse.py").read_text() == "x = 1\n"


@subject
def costs(up: Upgrade) -> Steps:
    home, reply = up.home, usage_records.claude_reply
    gone, kept = (home.root / ".claude/projects/demo" / name for name in ("gone.jsonl", "kept.jsonl"))
    usage_records.put(
        gone, reply(1, "2020-06-01T12:00Z", "own-model", input_tokens=1_000_000, output_tokens=7)
    )
    usage_records.put(kept, reply(2, "2020-06-02T12:00Z", "own-model", input_tokens=2_000_000))
    home.run("cost", "price", "own-model", "--input", 3, "--output", 0)
    assert home.json("cost")["by_model"]["own-model"]["usd"] == 9
    gone.unlink()  # now only the database knows of it
    up.keeps("cost", but=("bytes_read",))
    yield
    usage_records.put(kept, reply(3, "2020-06-03T12:00Z", "own-model", input_tokens=4_000_000))
    assert home.json("cost")["by_model"]["own-model"]["usd"] == 21


@subject
def browser_plugins(up: Upgrade) -> Steps:
    home = up.home
    plugins.launch(home, "hello", "panes")
    home.run("plugin", "close", "hello")
    up.keeps("plugin", "ls")
    origin = plugins.listed(home)["origin"]  # the browser keeps its data under this
    yield
    url = plugins.address(home)
    assert url.startswith(origin)
    assert "<title>hello</title>" in plugins.get(url)[1]
    with plugins.bridge(url) as page:
        assert "last words" in page.call("panes.read", target="ended")["lines"]


@subject
def scraps(up: Upgrade) -> Steps:
    up.home.attempt("scrap", "capture", "ended")
    (scrap,) = up.home.json("scrap", "ls")
    up.keeps("scrap", "ls")
    yield
    assert "last words" in up.home.run("scrap", "read", scrap["name"])


@subject
def hosts(up: Upgrade) -> Steps:
    """The other host keeps the release for a while, and is then upgraded by installing beside it."""
    home, box = up.home, up.box
    agent = fakes.start(box, "far")
    box.add()
    home.run("host", "allow", "box")
    box.cable.homeward.clear()
    with home.start("send", "box:far", "say arrived unheard") as sender:
        until(agent.prompts)
        box.cut()
        assert sender.communicate()[0].startswith(b"queued")
    assert home.run("send", "box:far", "say never left").startswith("queued")
    up.views["outbox"] = lambda: [each for each in home.json("queue", "ls") if each["id"].startswith("o")]
    up.keeps("host", "ls", but=("state", "reason", "note", "version", "panes"))
    yield
    box.cable.mend()
    home.run("host", "connect", "box")
    home.run("send", "box:far", "say to the release", "--wait")
    agent.becomes("done")
    until(lambda: any(item["pane"] == "box:z1" for item in home.json("inbox")))
    until(lambda: "helper" in box.names())
    assert box.run("ask", "laptop:helper", "say from the release") == "from the release"

    version = home.json("status")["version"]
    assert box.seen()["version"] != version
    install_on(box, home.executable)
    box.run("server", "restart")
    until(lambda: home.attempt("host", "connect", "box").returncode == 0 and box.seen()["version"] == version)
    assert home.run("ask", "box:far", "say to the present") == "to the present"
    assert texts(agent) == [
        "say arrived unheard",
        "say never left",
        "say to the release",
        "say to the present",
    ]


def install_on(box: Machine, executable: str) -> None:
    box.executable = executable
    box.link.unlink()
    box.link.symlink_to(executable)


@pytest.mark.parametrize("way", ["restart", "stop"])
def test_all_that_a_release_stored_is_whole_and_works(
    way, release, present, never_upgraded, home, repo, box, endpoint, tmp_path
):
    installation = Installation(tmp_path, release)
    home.executable = installation.executable
    install_on(box, never_upgraded.executable)
    fakes.install_as_claude(home)  # the server's PATH must have it
    up = Upgrade(home, repo, box, endpoint, is_live=way == "restart")
    subjects = [steps(up) for steps in SUBJECTS]
    for steps in subjects:
        next(steps)
    old, before = home.json("status"), up.look()
    assert old["version"] == box.json("status")["version"] == release.version
    assert all(before.values()), before

    if up.is_live:
        installation.install(present)
        assert home.json("status")["version"] == release.version  # the new command reaches the old server
        home.run("server", "restart")
    else:
        home.run("server", "stop")
        until(lambda: not home.processes())
        installation.install(present)
        home.run("server", "start")
    new = home.json("status")
    assert (new["version"], new["faults"]) == (present.version, [])
    assert (new["keeper_pid"] == old["keeper_pid"]) == up.is_live
    assert not is_running(old["pid"])

    def lost() -> list[str]:
        return list(losses(before, up.look(), "result"))

    until(lambda: not lost(), lambda: "\n".join(lost()))  # states take a moment to be seen again
    for steps in subjects:
        next(steps, None)
    assert [item for item in home.json("inbox") if item["kind"] == "request" and item["name"] != "busy"] == []
    assert "damaged" not in home.log()

    programs = {pane["id"]: pane["pid"] for pane in own_panes(home) if pane["alive"]}
    home.crash()
    revived = home.json("status")
    assert (revived["version"], revived["keeper_pid"]) == (present.version, new["keeper_pid"])
    assert {pane["id"]: pane["pid"] for pane in own_panes(home) if pane["alive"]} == programs
    assert home.run("ask", "newer", "echo still here") == "still here"


def test_an_upgrade_into_another_environment_takes_over_the_keeper_and_the_ui(
    release, present, never_upgraded, home, attach, tmp_path
):
    home.executable = never_upgraded.executable
    outer = attach()
    outer.type("WORD=before\r")
    old = home.json("status")
    assert old["version"] == release.version

    home.executable = Installation(tmp_path, present).executable
    home.run("server", "restart")
    until_equal(lambda: home.json("status")["viewers"], 1)
    outer.miss("connecting")
    outer.type("echo $WORD, $(zerotui --version)\r")
    outer.see(f"before, zerotui {present.version}")

    outer.type(f"{PREFIX}d")  # or it could start the next server, from the release
    assert outer.wait_for_exit() == 0
    home.crash()
    new = home.json("status")
    assert (new["version"], new["keeper_pid"]) == (present.version, old["keeper_pid"])
