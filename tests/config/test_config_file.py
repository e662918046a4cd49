"""The settings file is read leniently, its mistakes are named, and a change leaves the rest of it alone."""

import re

import pytest
import trio

from zerotui.config import config_file
from zerotui.config.config_file import Config
from zerotui.errors import UsageError
from zerotui.runtime.bus import Bus

SAMPLE = 'prefix = "ctrl+a"\nhistory_lines = 50\n[keys]\nzoom = "f"\n[cli.top]\ncommand = "htop -d 5"\n'


def read(tmp_path, data: bytes):
    (tmp_path / "config.toml").write_bytes(data)
    return Config(tmp_path / "config.toml", Bus()).read()


@pytest.mark.parametrize(
    "data",
    [
        SAMPLE.encode(),
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        SAMPLE.replace(" ", "\xa0").encode(),
        SAMPLE.replace("\n", "\r\n").encode(),
        SAMPLE.replace("prefix", "Prefix").replace("[keys]", "[KEYS]").replace("ctrl+a", "Ctrl+A").encode(),
        SAMPLE.replace("ctrl+a", "C-a").replace("history_lines", "history-lines").encode(),
        SAMPLE.replace('"htop -d 5"', '["htop", "-d", "5"]').encode(),
    ],
)
def test_ordinary_spellings_mean_the_same(tmp_path, data):
    settings, problems = read(tmp_path, data)
    assert (settings.prefix, settings.history_lines, settings.keys) == ("ctrl+a", 50, {"zoom": ["f"]})
    assert (settings.cli["top"].command, problems) == (["htop", "-d", "5"], [])


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("histry_lines = 1", "line 2: histry_lines: not a setting. Did you mean 'history_lines'?"),
        ("history_lines = -1", "line 2: history_lines: Input should be greater than or equal to 0."),
        ('prefix = "ctrl+spcae"', "Did you mean 'space'?"),
        ('prefix = "a"', "programs need 'a'"),
        ('prefix = "ctrl+i"', "send ctrl+i as tab"),
        ('[direct_keys]\nzoom = "enter"', "line 3: direct_keys.zoom: programs need 'enter'"),
        ('[keys]\nzom = "f"', "line 3: keys.zom: not an action. Did you mean 'zoom'?"),
        ('[keys]\nzoom = "f"\nnew_tab = "f"', "line 4: keys.new-tab: 'f' is already the key of zoom."),
        ("[keys]\nzoom = 5", "line 3: keys.zoom"),
        ("[cli.x]\nagent = true", "cli.x.command: Field required."),
        ("[prices.x]\ninput = 1", "Give the entry whole, as in { input = …, output = … }."),
        ("[cli.x]\ncommand = 'a \"b'", "No closing quotation"),
        ('"[key]" = 1', "not a setting"),
        ("cli = 3", "cli: Input should be a valid dictionary."),
    ],
)
def test_a_wrong_entry_is_named_and_the_rest_apply(tmp_path, entry, complaint):
    settings, problems = read(tmp_path, f'theme = "light"\n{entry}\n'.encode())
    assert settings.theme == "light"
    assert len(problems) == 1
    assert complaint in problems[0]


def test_a_broken_file_keeps_the_settings_in_force(tmp_path):
    async def main():
        config = Config(tmp_path / "config.toml", Bus())
        await config.change("history_lines", "7")
        config.path.write_text("theme = dark")
        await config.reload()
        assert config.settings.history_lines == 7
        assert "line 1" in config.problems[0]

    trio.run(main)


@pytest.mark.parametrize("is_new_file", [False, True])
def test_a_save_that_empties_the_file_as_it_is_read_lifts_no_limit(is_new_file, tmp_path, monkeypatch):
    def read_in_the_middle_of_a_save(path):
        monkeypatch.undo()
        path.write_text("")
        text = config_file.read_text(path)
        path.write_text('llm_daily_usd = "$9"')
        return text

    async def main():
        config = Config(tmp_path / "config.toml", Bus())
        if not is_new_file:
            config.path.write_text("# mine\n")
        await config.change("llm_daily_usd", "1.5")
        monkeypatch.setattr(config_file, "read_text", read_in_the_middle_of_a_save)
        for _ in range(2):
            await config.reload()
            assert config.settings.llm_daily_usd == 1.5

    trio.run(main)


def test_changing_a_setting_keeps_comments_and_links_and_refuses_wrong_values(tmp_path):
    async def main():
        real = tmp_path / "dotfiles.toml"
        real.write_text('# mine\nTheme = "dark"  # for now\n')
        config = Config(tmp_path / "config.toml", Bus())
        config.path.symlink_to(real)
        await config.change("theme", "light")
        await config.change("keys.tab-1", "0")
        with pytest.raises(UsageError, match="valid integer"):
            await config.change("history_lines", "lots")
        with pytest.raises(UsageError, match="no theme is called"):
            await config.change("theme", "nope")
        assert real.read_text() == '# mine\nTheme = "light"  # for now\n\n[keys]\ntab-1 = "0"\n'
        assert config.path.is_symlink()

    trio.run(main)


def test_a_file_caught_in_the_middle_of_a_save_is_not_taken_for_empty(tmp_path, monkeypatch):
    config = Config(tmp_path / "config.toml", Bus())
    config.settings, _ = read(tmp_path, b"llm_daily_usd = 1")
    config.path.write_text("")
    monkeypatch.setattr("time.sleep", lambda _: config.path.write_text("llm_daily_usd = 2"))
    assert config.read()[0].llm_daily_usd == 2
    monkeypatch.undo()
    config.path.write_text("")
    assert config.read()[0].llm_daily_usd is None


def test_removing_a_setting_keeps_every_comment(tmp_path):
    path = tmp_path / "config.toml"
    lines = [
        "# top",
        'theme = "light" # eyes',
        "notify = [",
        '  "bell", # loud',
        "]",
        "[cli.a] # ours",
        "# why",
    ]
    path.write_bytes("\r\n".join([*lines, 'command = "echo #1"', "[prices]", "# end", ""]).encode())
    config = Config(path, Bus())
    for name, spelling in {"theme": None, "notify": '["toast"]', "cli.a": None, "mouse": None}.items():
        trio.run(config.change, name, spelling)
    trio.run(config.change, 'prices."gpt-5.5"', "{ input = 1, output = 2 }")
    text = path.read_bytes().decode()
    assert sorted(re.findall("#[^\r\n]*", text)) == ["# end", "# eyes", "# loud", "# ours", "# top", "# why"]
    assert text.count("\n") == text.count("\r\n")
    assert config.settings.model_dump(exclude_defaults=True) == {
        "notify": ["toast"],
        "prices": {"gpt-5.5": {"input": 1, "output": 2}},
    }


@pytest.mark.parametrize(
    ("before", "name", "value", "after"),
    [
        (
            "theme = 'dark'\n\n# Mine\n[keys]\n",
            "mouse",
            "false",
            "theme = 'dark'\nmouse = false\n\n# Mine\n[keys]\n",
        ),
        ("# Mine\n[keys]\n", "mouse", "false", "mouse = false\n\n# Mine\n[keys]\n"),
        ("[keys]\n\n# Mine\n[macros]", "keys.zoom", "f", '[keys]\nzoom = "f"\n\n# Mine\n[macros]\n'),
        (
            "[cli.a_b]\ncommand = 'x'\n",
            "cli.a-b.command",
            "y",
            "[cli.a_b]\ncommand = 'x'\n\n[cli.a-b]\ncommand = \"y\"\n",
        ),
        (
            "cli.a.command = 'x'\nmouse = true\n",
            "cli.a.agent",
            "true",
            "cli.a.command = 'x'\nmouse = true\ncli.a.agent = true\n",
        ),
        (
            "cli.a.command = 'x'\nmouse = true\n",
            "cli.a.env",
            "{ A = 'b' }",
            "cli.a.command = 'x'\nmouse = true\n\n[cli.a.env]\nA = \"b\"\n",
        ),
        (
            "cli = {a = {command = 'x'}}\n",
            "cli.b.command",
            "y",
            "cli = {a = {command = 'x'},b = {command = \"y\"}}\n",
        ),
        ("\ufeffMouse = true # why\r\n", "mouse", "false", "\ufeffMouse = false # why\r\n"),
    ],
    ids=lambda each: "",
)
def test_a_change_touches_nothing_else(tmp_path, before, name, value, after):
    (path := tmp_path / "config.toml").write_bytes(before.encode())
    trio.run(Config(path, Bus()).change, name, value)
    assert path.read_bytes().decode() == after


def test_one_wrong_value_does_not_excuse_another(tmp_path):
    (path := tmp_path / "config.toml").write_text('history_lines = "lots"')
    with pytest.raises(UsageError, match="valid integer"):
        trio.run(Config(path, Bus()).change, "history-lines", "many")
