"""Which agents share an account."""

import pytest

from zerotui.agents.limits.accounts import account_of


@pytest.fixture
def usual(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return {"HOME": str(tmp_path)}


def test_one_folder_is_one_account_however_it_is_spelt(usual, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / ".claude")
    same = [{}, {"CLAUDE_CODE_USE_BEDROCK": "0"}, {"ANTHROPIC_API_KEY": ""}, {"CODEX_HOME": "/elsewhere"}]
    same += [{"CLAUDE_CONFIG_DIR": each} for each in ("~/.claude/", str(tmp_path / "link"))]
    (account,) = {account_of("claude", usual | each) for each in same}
    assert (account.label, account.profile_name) == ("claude", "claude")


def test_another_profile_folder_endpoint_or_kind_of_login_is_another_account(usual):
    others = [
        ("claude", {}, "claude"),
        ("claude", {"CLAUDE_CONFIG_DIR": f"{usual['HOME']}/.claude-work"}, "claude (~/.claude-work)"),
        ("claude", {"HOME": "/other"}, "claude (/other/.claude)"),
        ("claude", {"ANTHROPIC_BASE_URL": "https://proxy.example:8/a"}, "claude (proxy.example:8)"),
        ("claude", {"ANTHROPIC_BASE_URL": "https://proxy.example:8/b"}, "claude (proxy.example:8)"),
        ("claude", {"CLAUDE_CODE_USE_BEDROCK": "1"}, "claude (Bedrock)"),
        ("claude", {"ANTHROPIC_API_KEY": "k"}, "claude (own key)"),
        ("codex", {}, "codex"),
        ("codex", {"CODEX_HOME": "/work"}, "codex (/work)"),
        ("gemini", {"GOOGLE_CLOUD_PROJECT": "shop"}, "gemini (shop)"),
        ("mine", {}, "mine"),
    ]
    accounts = [account_of(name, usual | variables) for name, variables, _ in others]
    assert [each.label for each in accounts] == [label for *_, label in others]
    assert len({each.key for each in accounts}) == len(others)


@pytest.mark.parametrize(
    "url",
    [
        "https://me:{}@host/v1",
        "https://host/v1?key={}",
        "https://{}:12/3@host",
        "{}:x@host",
        "http://[:{}@host",
    ],
)
def test_no_secret_has_any_part_in_an_account(usual, url):
    first, second = (
        account_of("claude", usual | {"ANTHROPIC_BASE_URL": url.format(secret), "ANTHROPIC_API_KEY": secret})
        for secret in ("hunter2", "sesame")
    )
    assert (first.key, first.label) == (second.key, second.label)


def test_a_folder_that_cannot_exist_still_has_an_account(usual):
    assert account_of("codex", usual | {"CODEX_HOME": "/a\0\udcff\x1b"}).label.isprintable()
