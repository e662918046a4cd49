import re

import pytest

from zerotui.agents import cli_folders
from zerotui.features.assistant.tools.secret_files import is_secret_path


@pytest.mark.parametrize(
    "path",
    [".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json", "share/opencode/auth.json"],
)
def test_each_clis_login_is_a_secret_file(path):
    assert is_secret_path(f"/home/me/{path}")


@pytest.mark.parametrize("path", ["/home/me/", "/home/me/src/auth.json", "/home/me/.codex/config.toml"])
def test_the_login_patterns_match_nothing_else(path):
    assert not is_secret_path(path)


def test_a_clis_settings_are_no_variables_of_its_session():
    names = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_DB", "OPENCODE_PID"]
    pattern = re.compile(cli_folders.private_pattern("session_variables"))
    assert list(filter(pattern.fullmatch, names)) == ["OPENCODE_PID"]
