"""`integrate` adds zerotui to a CLI's settings, and takes exactly that out again."""

import json
import random

import pytest

from zerotui.agents.cli_config import installer
from zerotui.agents.profile_loader import load_profiles
from zerotui.errors import ZerotuiError
from zerotui.text import json_edit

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


def targets_of(kind: str, folder) -> list[installer.SettingsFile]:
    profile = load_profiles(folder)[0][kind]
    return [
        installer.SettingsFile(profile, part, folder / "a b" / "zerotui", {"HOME": str(folder)})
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
        assert all(installer.install(targets, receipts))
        assert all(target.is_installed() for target in targets)
        assert not any(installer.install(targets, receipts))
        installer.uninstall(targets, json.loads(json.dumps(receipts)))
        assert contents(folder) == before


@pytest.mark.parametrize("original", ORIGINALS[2:])
def test_uninstall_keeps_what_was_edited_since(original, tmp_path):
    targets, receipts = targets_of("claude", tmp_path), {}
    (settings := targets[0].path).parent.mkdir()
    settings.write_bytes(original.encode())
    installer.install(targets, receipts)
    settings.write_bytes(settings.read_bytes().replace(b"{", b'{"model": "opus", // later\n', 1))
    installer.uninstall(targets, receipts)
    text = settings.read_bytes().decode()
    assert json_edit.parse(text).value == {"model": "opus", **json_edit.parse(original).value}
    assert text.count("//") == original.count("//") + 1


def test_uninstall_leaves_entries_that_were_there_before(tmp_path):
    targets, receipts = targets_of("gemini", tmp_path), {}
    (settings := targets[0].path).parent.mkdir()
    settings.write_text(original := '{"mcpServers": {"zerotui": {"command": "mine"}}}')
    installer.install(targets, receipts)
    settings.write_text(settings.read_text() + "\n")
    for _ in range(2):  # the second time there is no receipt
        installer.uninstall(targets, receipts)
        assert settings.read_text() == original + "\n"


def test_any_member_can_be_taken_out_of_json():
    chance = random.Random(3)
    for _ in range(200):
        data = {
            name: chance.choice([1, "a,//", [], {"x": [2]}])
            for name in chance.sample("abcd", chance.randint(1, 4))
        }
        gone = chance.choice(list(data))
        text = json_edit.without_entry(json.dumps(data, indent=chance.choice([None, 2])), [gone])
        assert json.loads(text) == {name: value for name, value in data.items() if name != gone}


@pytest.mark.parametrize("broken", ['{"a": 1', "[]", '{"mcpServers": []}', '{"mcpServers": null}', "\udcff"])
def test_a_file_that_cannot_be_edited_changes_nothing(broken, tmp_path):
    (tmp_path / ".claude.json").write_bytes(broken.encode(errors="surrogateescape"))
    before = contents(tmp_path)
    with pytest.raises(ZerotuiError, match=r"claude\.json.*Nothing was changed"):
        installer.install(targets_of("claude", tmp_path), {})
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
