"""These fixtures run the real agent CLIs on a scripted model, in a network that has only loopback."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.home import PROGRAMS, Home
from tests.support.waiting import until

PORT = 18080  # each test has a network of its own
URL = f"http://127.0.0.1:{PORT}"
KEY = "dummy-key-for-the-scripted-model"
API_PATHS = {"claude": "/messages", "codex": "/responses", "gemini": "Content", "opencode": "/completions"}

OFFLINE = {
    "ANTHROPIC_BASE_URL": URL,
    "GOOGLE_GEMINI_BASE_URL": URL,
    **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_API_KEY"), KEY),
    **dict.fromkeys(("DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"), "1"),
    **{
        f"OPENCODE_DISABLE_{x}": "1"
        for x in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    },
}


def settings(folder: Path, *, trusted: bool) -> dict[str, object]:
    codex = f"""\
model = "mock-model"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
features.daemon_auto_start = false
{f'projects."{folder}".trust_level = "trusted"' * trusted}

[model_providers.mock]
name = "Mock"
base_url = "{URL}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
"""
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
        "models": {"mock-model": {"name": "Mock model"}},
    }
    return {
        ".claude.json": {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "hasResetAutoModeOptInForDefaultOffer": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(folder): {"hasTrustDialogAccepted": trusted}},
        },
        ".claude/settings.json": {"permissions": {"defaultMode": "default"}},
        ".codex/config.toml": codex,
        ".gemini/settings.json": {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        },
        ".gemini/trustedFolders.json": {str(folder): "TRUST_FOLDER"} if trusted else {},
        ".config/opencode/opencode.json": {
            "autoupdate": False,
            "model": "mock/mock-model",
            "enabled_providers": ["mock"],
            "permission": {"bash": "ask"},
            "provider": {"mock": provider},
        },
    }


class Clis:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.log = home.root / "model.jsonl"
        self.log.touch()
        self.model_pid = 0
        self.configure(trusted=True)

    def configure(self, *, trusted: bool) -> None:
        for name, content in settings(self._home.folder, trusted=trusted).items():
            (self._home.root / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content, indent=2)
            (self._home.root / name).write_text(text)

    def fail_requests(self) -> None:
        self.log.with_suffix(".failing").touch()

    def check_isolation(self) -> None:
        server = self._home.json("status")["pid"]
        interfaces = Path(f"/proc/{server}/net/route").read_text().splitlines()[1:]
        assert os.readlink(f"/proc/{server}/ns/net") != os.readlink("/proc/self/ns/net")
        assert interfaces == []

    def launch(self, kind: str, *options: object) -> None:
        self.check_isolation()
        self._home.run("new", "--agent", kind, *options)

    def cut_power(self) -> None:
        """Kill all but the model server, and start zerotui again in that one's network."""
        home = self._home
        home.kill_everything()
        enter = [needs.program("nsenter"), "-t", str(self.model_pid), "-n"]
        enter += ["-U", "--preserve-credentials"] * (os.getuid() != 0)
        subprocess.run([*enter, home.executable, "server", "start"], env=home.env, check=True)
        self.check_isolation()

    def last_request(self, kind: str) -> str:
        """Return it whole, as JSON. One without tools is a side request, such as for a title."""
        requests = map(json.loads, self.log.with_suffix(".whole").read_text().splitlines())
        own = [each["body"] for each in requests if each["path"].endswith(API_PATHS[kind])]
        return json.dumps([body for body in own if body.get("tools")][-1])

    def limit_only(self, kind: str) -> None:
        self.log.with_suffix(".limit").write_text(API_PATHS[kind])

    def subscribe_claude(self) -> None:
        """Have Claude Code use a made-up subscription in place of the key."""
        login = {
            "accessToken": "dummy",
            "refreshToken": "dummy",
            "expiresAt": int(time.time() + 86_400) * 1000,
        }
        login |= {"scopes": ["user:inference", "user:profile"], "subscriptionType": "pro"}
        (self._home.root / ".claude" / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
        del self._home.env["ANTHROPIC_API_KEY"]

    def prompts(self, kind: str, *, refused: bool = False) -> list[str]:
        requests = [
            each for each in map(json.loads, self.log.read_text().splitlines()) if each["refused"] == refused
        ]
        return [
            request["prompt"]
            for request in requests
            if request["path"].endswith(API_PATHS[kind]) and not request["side"] and request["result"] is None
        ]


@pytest.fixture
def clis(home: Home) -> Iterator[Clis]:
    programs = Path(os.environ["ZEROTUI_AGENT_CLIS"]).resolve() / "node_modules" / ".bin"
    home.env |= OFFLINE | {"PATH": f"{programs}:{Path(needs.program('node')).parent}:{home.env['PATH']}"}
    subprocess.run([needs.program("git"), "init", "-q", home.folder], check=True)
    found = Clis(home)
    model = [sys.executable, PROGRAMS / "failing_model.py", needs.shared("agent-clis")]
    model += ["--port", str(PORT), "--log", found.log]
    script = f'{needs.program("ip")} link set lo up && "$0" server start >/dev/null'
    script += ' && exec env -u ZEROTUI_TEST "$@"'  # so that the model outlives a power cut
    unshare = [needs.program("unshare"), "--net", *["--map-root-user"] * (os.getuid() != 0)]
    command = [*unshare, "sh", "-c", script, home.executable, *model]
    with subprocess.Popen(command, env=home.env, stdout=subprocess.PIPE) as server:
        try:
            until(server.stdout.readline, lambda: "the model server did not start")
            found.model_pid = server.pid
            yield found
        finally:
            # A new server would start the agents again, outside the namespace.
            is_up = home.attempt("server", "status").returncode == 0
            for pane in home.json("ls") if is_up else ():  # shown if the test fails
                print(home.run("explain", pane["id"]), home.run("read", pane["id"]), sep="\n")
            server.terminate()
