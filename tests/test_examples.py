"""Each page's shell examples run as they stand. A test is named after its page."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from datetime import date
from urllib.parse import urlsplit

import pytest

from tests.features.wearable.simulated_watch import simulating
from tests.support import coder, fakes, plugins, sounds
from tests.support.endpoint import calls, says, serving
from tests.support.home import Home
from tests.support.manual import PAGES, Reader, commands, example
from tests.support.needs import ROOT
from tests.support.plans import contents, fill, jpeg
from tests.support.waiting import until
from tests.support.x11_desktop import Screen

pytestmark = pytest.mark.long
TESTED = {f"test_{page.stem.lower().replace('-', '_')}": page for page in PAGES if commands(page)}


@pytest.fixture
def reader(home: Home, request: pytest.FixtureRequest) -> Iterator[Reader]:
    failures = request.session.testsfailed
    yield (made := Reader(home, TESTED[request.node.name]))
    assert not made.left or request.session.testsfailed > failures, "some commands were never run"


def define_codex(home: Home) -> fakes.Fake:
    """The fake draws Claude Code's screen, so it takes that profile under the other name."""
    fake, program = fakes.Fake(home, "codex"), fakes.install_as_claude(home)
    profile = (ROOT / "zerotui/agents/clis/claude/profile.toml").read_text()
    (home.state / "profiles" / "codex.toml").write_text(profile)
    command = ["sh", "-c", f"exec {program} --log {fake.log} --report", "sh"]  # without Codex's flags
    with (home.state / "config.toml").open("a") as file:
        file.write(f"\n[cli.codex]\ncommand = {json.dumps(command)}\n")
    return fake


def test_every_page_with_commands_is_followed():
    assert set(TESTED) <= set(globals())


def test_readme(home, repo, reader):
    codex = define_codex(home)
    repo.write({"src/util.py": "x = 2\n", "test_it.py": "def test_it(): assert True\n"})
    reader.has("pytest", f'exec {sys.executable} -m pytest "$@"')
    assert "1 passed" in reader.follow()
    assert "+x = 2" in codex.prompts()[0]


def test_getting_started(home, repo, reader):
    codex = fakes.start(home, "codex")
    repo.write({"src/util.py": "x = 2\n"})
    assert reader.follow().endswith("\nok\n")
    assert "ctrl+a" in (home.state / "config.toml").read_text()
    assert "+x = 2" in codex.prompts()[0]


def test_agents(home, repo, reader):
    codex = fakes.start(home, "codex")
    repo.write({"src/util.py": "x = 2\n"})
    assert reader.follow().startswith("delivered\nok\n")
    assert codex.prompts()[0] == "Run the tests"


def test_ai_mode(home, endpoint, reader):
    codex = fakes.start(home, "codex")
    asking = calls("send", pane="codex", text="Please review the last commit"), says("Asked.")
    endpoint.will(says("Nothing."), *asking, says("Codex approves."), says("Nobody."))
    printed = reader.follow()
    assert "Nothing." in printed
    assert "Codex approves." in printed
    assert "review the last commit" in codex.prompts()[0]


def test_coding_agent(home, endpoint, attach, reader):
    fill(home.folder, {"parse.py": "x = 1\n"})
    fill(home.root / "tools", {"adding.py": example("coding-agent.md", "python")})
    home.configure(f'tool_folders = "{home.root / "tools"}"')
    outer = attach("/help", argv=["bash", "-c", reader.take()])
    outer.type("/exit\r")
    assert outer.wait_for_exit() == 0
    endpoint.will(calls("read_file", path="parse.py"), says("x is wrong."))
    endpoint.will(calls("edit_file", path="parse.py", old="1", new="2"), says("Fixed."))
    assert "x is wrong." in reader.follow("assistant undo")
    assert contents(home.folder) == {"parse.py": b"x = 2\n"}
    endpoint.will(says("It has none."), says("Tests are written."))
    assert "Tests are written." in reader.follow()
    assert contents(home.folder) == {"parse.py": b"x = 1\n"}
    assert "\n42\n" in coder.results(home, endpoint, calls("add", a=41))[0]


def test_command_line(home, reader):
    assert "\n42\n" in reader.follow()
    home.run("wait", "repl", "--exit")
    assert "htop" in home.names()


def test_cost(home, reader):
    reader.follow()
    assert home.json("config", "show")["settings"]["monthly_cap_usd"] == 200
    assert "my-model" in (home.state / "config.toml").read_text()


def test_desktop(home, display, reader):
    fill(home.folder, {"notes.txt": "Meet on Monday\n"})
    with Screen(home, display) as screen:
        screen.open("notes.txt", "mousepad", "--disable-server", "notes.txt")
        printed = reader.follow()
    assert all(text in printed for text in ("Save", ".png", "+Meet on Tuesday"))


def test_hosts(home, repo, box, reader):
    codex = define_codex(box)
    (box.root / "api").mkdir()
    repo.write({"src/util.py": "x = 2\n"})
    reader.values = {"me@build.example.org": f"there -- {shlex.join(box.options)}"}
    reader.follow("host install")
    reader.take()  # it has this zerotui, and tests/remote/test_links.py installs one
    assert reader.follow().endswith("ok\n")
    assert codex.starts()[0]["folder"] == str(box.root / "api")


def test_long_runs(home, reader):
    codex = define_codex(home)
    fakes.start(home, "claude")
    assert "Port the parser" in reader.follow()
    assert "Port the parser" in until(codex.prompts)[0]


def test_memory(home, reader):
    fill(home.state, {"policies.toml": example("memory.md", "toml")})
    assert "running Postgres" in reader.follow()
    home.run("memory", "add", "Keep commits small", "--type", "tip")


@pytest.mark.usefixtures("unhurried")
def test_memory_contract(home, reader):
    for lesson in ("Use tabs in makefiles", "Releases are tagged", "The login test is flaky without a clock"):
        home.run("memory", "add", lesson)
    before = json.loads(reader.follow("postflight"))
    assert "without a clock" in before["memory"]["injection"]["text"]
    reader.values = {f'"{name}": "…"': f'"{name}": "{before[name]}"' for name in ("task_id", "loop_id")}
    after = json.loads(reader.follow())
    assert (after["aos_status"], after["warnings"]) == ("ok", [])


def test_memory_graph(home, attach, reader):
    reader.has("browser", f'echo "$1" > {home.root}/opened')
    home.env["BROWSER"] = "browser"
    assert "t.host" in reader.follow("dashboard")
    outer = attach("http://127.0.0.1", argv=["bash", "-c", reader.take()])
    url = until(lambda: (home.root / "opened").exists() and (home.root / "opened").read_text().strip())
    outer.see(urlsplit(url).netloc)
    outer.type("\x03")
    outer.wait_for_exit()
    reader.follow()
    assert "index on created_at" in home.run("memory", "review", "list")


def test_models(home, endpoint, reader):
    del home.env["LLM_BASE_URL"], home.env["LLM_MODEL_NAME"]
    reader.values = {"http://localhost:11434": endpoint.url, "http://localhost:8080": endpoint.url}
    endpoint.will(says("Nobody is."))
    assert "Nobody is." in reader.follow()
    assert endpoint.requests[0]["model"] == "qwen3:4b-instruct"


@pytest.mark.audio
def test_music(home, room, reader):
    sounds.equip(home, music_classifier="yamnet", music_model=sounds.yamnet())
    soundfile = sounds.library("soundfile")
    soundfile.write(home.folder / "song.mp3", *soundfile.read(song := sounds.song(home.root)))
    with room.playing(song), home.start(*shlex.split(reader.take(), comments=True)[1:]) as listening:
        assert any(b"Music" in line for line in listening.stdout)
        listening.terminate()
    printed = reader.follow()
    assert '"bands"' in printed
    assert "Music" in printed


def test_notes(home, reader):
    codex = fakes.start(home, "codex")
    fill(home.folder, {"PLAN.md": "# Plan\n\nOne.\n\nTwo.\n\nThe fourth block.\n"})
    reader.follow()
    assert "The fourth block." in until(codex.prompts)[0]


def test_plans(home, reader):
    fill(pictures := home.root / "Pictures", dict.fromkeys(("a.jpg", "b.jpg"), jpeg("2021:03:04 10:00:00")))
    before = contents(pictures)
    reader.values = {"3f9c…": re.search(r"--digest (\w+)", reader.follow("plan apply"))[1]}
    assert "zerotui plan apply p2" in reader.follow()
    assert len(contents(pictures)) == 2
    assert not contents(pictures).keys() & before.keys()


def test_plugins(home, reader):
    hub = plugins.GitHub()
    hub.files = {f"one/{name}": text for name, text in plugins.files_of("other").items()}
    plugins.write(home.folder / "my-plugin", plugins.files_of("my-plugin"))
    shutil.make_archive(
        str(home.folder / "clock"), "zip", plugins.write(home.root / "clock", plugins.files_of("clock"))
    )
    reader.values = {"OWNER/REPOSITORY/tree/BRANCH/FOLDER": "me/things/tree/main/one"}
    with serving(hub.handler) as url:
        home.env |= {"ZEROTUI_GITHUB_API": f"{url}/api", "ZEROTUI_GITHUB_RAW": f"{url}/raw"}
        reader.follow()
    assert {each["id"] for each in home.json("plugin", "ls")} == {"voice-note", "clock", "other"}


def test_profiles(home, reader):
    reader.has("ollama", 'while printf ">>> " && read -r line; do echo "$2 heard $line"; done')
    reader.follow()
    assert "llama3.2 heard hello" in home.run("ask", "llama", "hello")


def test_scrap(home, display, reader):
    fakes.start(home, "claude")
    fill(home.folder, {"Slack": f"2026-03-02 first draft\n{date.today()} ship it\n"})
    with Screen(home, display) as screen:
        screen.open("Slack", "mousepad", "--disable-server", "Slack")
        reader.follow("scrap read")
    assert len(home.json("scrap", "ls")) == 2
    reader.values = {"2026-03-07": str(date.today())}
    assert "ship it" in reader.follow()


def test_task_graphs(home, repo, reader):
    agents = fakes.define(home), define_codex(home)
    repo.commit({"login.toml": example("task-graphs.md", "toml")})
    reader.has("pytest", "true")
    assert "Is anyone stuck?" in reader.follow()
    assert [len(each.prompts()) for each in agents] == [3, 1]


@pytest.mark.audio
def test_voice(home, room, reader):
    sounds.equip(home, voice_model="whisper-tiny")
    codex = fakes.start(home, "codex")
    reader.follow()
    room.say(sounds.speech("Please run all of the tests."))
    assert "tests" in until(codex.prompts)[0]


def test_watch(home, reader):
    with simulating(home) as world:
        reader.values = {"F0:12:34:56:78:9A": (address := world.add().address)}
        assert address in reader.follow()
        assert home.json("watch")["state"] == "connected"
        home.stop()


def test_worktrees(home, repo, reader):
    agent = fakes.define(home)
    reader.follow("zerotui review --in")
    until(agent.prompts)
    repo.at(agent.starts()[0]["folder"]).commit({"src/auth.py": "pass\n" * 50})
    reader.follow("git merge")
    until(lambda: "Handle an empty password" in agent.prompts()[-1])
    home.run("wait", "claude", "--until", "idle")
    reader.follow()
    assert (home.folder / "src/auth.py").exists()
    assert len(repo.git("worktree", "list").splitlines()) == 1
