"""The server, the command line and panes work on Windows."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.support.waiting import until, until_equal
from tests.windows.home import ZEROTUI, is_running

WITH_AN_ORPHAN = """
import subprocess, sys
start = "import subprocess, sys; print('orphan', subprocess.Popen(sys.argv[1:]).pid, 'is left')"
subprocess.run([sys.executable, "-c", start, sys.executable, "-c", "import time; time.sleep(600)"])
input()
"""


def with_an_orphan(home, name):
    home.python(name, WITH_AN_ORPHAN)
    return [home.pane(name)["pid"], int(home.wait(name, r"orphan \d+ is left").split()[1])]


def test_racing_clients_start_one_server_and_it_stops(home):
    with ThreadPoolExecutor() as pool:
        (pid,) = {found["pid"] for found in pool.map(lambda _: home.json("server", "start"), range(3))}
    assert home.json("status")["keeper_pid"] is None
    home.run("server", "stop")
    assert not is_running(pid)


def test_doctor_finds_the_server_and_both_shells(home):
    home.run("server", "start")
    checks = {check["name"]: check for check in home.json("doctor")["checks"]}
    assert checks["cmd"]["detail"].lower().endswith("cmd.exe")
    assert [checks[name]["status"] for name in ("server", "terminal", "powershell")] == ["ok"] * 3


def test_cmd_takes_text_and_is_followed(home):
    (home.folder / "inner").mkdir()
    home.cmd("work")
    assert home.run("ask", "work", "-", stdin="echo héllo %ZEROTUI_PANE%") == "héllo z1"
    home.run("send", "work", "cd inner")
    until_equal(lambda: home.pane("work")["cwd"], str(home.folder / "inner"))
    home.run("send", "work", f'"{sys.executable}" -c "input()"')
    until_equal(lambda: home.pane("work")["state"], "working")
    home.run("send", "work", "enough")
    until_equal(lambda: home.pane("work")["state"], "idle")
    home.run("send", "work", "exit")
    until_equal(lambda: home.json("ls"), [])


def test_a_program_gets_its_arguments_and_gives_its_status(home):
    words = ['a "quoted" word', "two\nlines", "%PATH% & ^", "ends\\", "", "한글"]
    code = "import json, sys; json.dump(sys.argv[1:], open('got', 'w')); print('last words'); sys.exit(7)"
    home.python("job", code, *words)
    assert home.run("wait", "job", "--exit") == "7"
    assert json.loads((home.folder / "got").read_text()) == words
    assert "last words" in home.run("read", "job")


def test_a_program_that_cannot_start_says_why(home):
    (home.folder / "broken.exe").write_text("not a program")
    assert "Cannot start" in home.attempt("new", "--", ".\\broken.exe").stderr
    assert "was not found" in home.attempt("new", "--", "no-such-program").stderr


def test_closing_a_pane_ends_all_that_it_started(home):
    pids = with_an_orphan(home, "job")
    assert all(map(is_running, pids))
    home.run("close", "job")
    until(lambda: not any(map(is_running, pids)))


def test_programs_end_with_the_server_and_panes_come_back(home):
    home.cmd("work")
    home.run("ask", "work", "echo first& echo second")
    pids = [home.pane("work")["pid"], *with_an_orphan(home, "job")]
    psutil.Process(home.json("status")["pid"]).kill()
    until(lambda: not any(map(is_running, pids)))
    assert "\nfirst\nsecond\n" in home.run("read", "work", "--lines", 200)
    home.wait("job", "Press Enter to run again")
    assert home.run("ask", "work", "echo again") == "again"

    before = home.pane("work")["pid"]
    home.run("server", "restart")
    until(lambda: not is_running(before))
    assert "\nagain\n" in home.run("read", "work", "--lines", 200)


def test_a_pane_has_zerotui_on_its_path(home):
    home.cmd("work")
    home.run("send", "work", "zerotui rename %ZEROTUI_PANE% mine")
    until(lambda: [pane["name"] for pane in home.json("ls")] == ["mine"])


def test_an_agents_call_is_told_by_its_process(home):
    call = "import subprocess; subprocess.run('zerotui server stop'); print('over'); input()"
    home.run("new", "--name", "bot", "--agent", "claude", "--", sys.executable, "-c", call)
    home.wait("bot", "over")
    assert "Agents may not" in home.run("read", "bot")
    assert home.pane("bot")["alive"]


def test_the_connector_finds_its_home_and_serves_mcp(home):
    home.cmd("work")
    environment = {name: value for name, value in home.env.items() if name != "ZEROTUI_HOME"}
    start = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([home.state / "zerotui-connect.exe", "mcp"], env=environment, **pipes) as mcp:

        def send(method, **more):
            mcp.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **more}).encode() + b"\n")
            mcp.stdin.flush()
            return json.loads(mcp.stdout.readline())["result"] if "id" in more else None

        send("initialize", id=1, params=start)
        send("notifications/initialized")
        assert "work" in send("tools/call", id=2, params={"name": "list"})["content"][0]["text"]


def test_an_edit_of_the_settings_is_noticed(home):
    home.run("server", "start")
    home.configure("[cli.mine]\ncommand = 'C:\\tools\\mine.exe \"two words\"'")
    until(lambda: ["C:\\tools\\mine.exe", "two words"] in [each["command"] for each in home.json("clis")])


def test_a_worker_answers(home):
    assert home.json("cost") is not None


def test_plans_are_refused_with_advice(home):
    (home.folder / "plan.json").write_text('{"steps": [{"kind": "mkdir", "path": "new"}]}')
    assert "do not run on Windows. Use WSL" in home.attempt("plan", "create", "plan.json").stderr


def test_a_caller_that_is_killed_has_its_verb_cancelled(home):
    home.cmd("work")
    before = until(lambda: (count := home.json("status")["tasks"]) == home.json("status")["tasks"] and count)
    with subprocess.Popen([*ZEROTUI, "wait", "work", "--match", "never"], env=home.env) as caller:
        until(lambda: home.json("status")["tasks"] > before)
        for process in (*psutil.Process(caller.pid).children(), psutil.Process(caller.pid))[:1]:
            process.kill()
    until(lambda: home.json("status")["tasks"] <= before)
