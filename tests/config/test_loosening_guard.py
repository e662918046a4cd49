"""No mistake in the settings loosens one of them."""

import pytest
import trio

from tests.support.config_files import edited, loaded
from zerotui.config.settings import all_settings

MISTAKES = [
    '{name} = "disabled"',
    "{name} = [false]",
    "[{name}]\nenabled = false",
    "{misspelt} = false",
    "[general]\n{name} = false",
    "[keys]\n{name} = false",
    "[cli.top]\ncommand = 'top'\n{name} = false",
    "{name} = False",
]


@pytest.mark.parametrize("name", ["memory", "program_clipboard", "save_history"])
@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.parametrize("moment", ["running", "restart", "first start"])
def test_a_mistake_turns_nothing_on(tmp_path, name, mistake, moment):
    text = mistake.format(name=name, misspelt=name[:2] + name[3:])
    earlier = None if moment == "first start" else loaded(tmp_path, f"{name} = false")
    config = edited(earlier, text) if moment == "running" else loaded(tmp_path, text)
    assert (getattr(config.settings, name), len(config.problems)) == (False, 1)
    assert getattr(loaded(tmp_path).settings, name) is False
    assert getattr(loaded(tmp_path, f"{name} = true").settings, name) is True


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("max_hops = 3", "max_hops = 'three'"),
        ("max_hops = 3", "hop_limit = 3"),
        ("auto_approve_seconds = 60", "auto_approve_seconds = false"),
        ("memory_days = 7", "memory_days = '7d'"),
        ("memory_days = 900", "memory_days = '900d'"),
        ("llm_daily_usd = 2", "llm_daily_ud = 2"),
        ("llm_input_usd = 5", "llm_input_usd = '$5'"),
        ("llm_base_url = 'http://localhost:1'", "llm_base_url = 1"),
        ("shell = 'jail bash'", 'shell = "jail \'bash"'),
        ("[cli.claude]\ncommand = 'jail claude'", "[cli.claude]\ncomand = 'jail claude'"),
        ("[cli.claude]\ncommand = 'jail claude'", "[clis.claude]\ncommand = 'jail claude'"),
    ],
)
def test_a_mistake_keeps_a_limit_or_a_command(tmp_path, right, wrong):
    config = loaded(tmp_path, right)
    before = config.settings.model_dump()
    assert edited(config, wrong).settings.model_dump() == before
    trio.run(config.change, "mouse", "false")
    assert config.settings.model_dump() == loaded(tmp_path).settings.model_dump() == before | {"mouse": False}


def test_a_mistake_stops_no_deliberate_change_and_deletes_no_history(tmp_path):
    config = loaded(tmp_path, "memory = false\nunasked_risk = 'high'\nvoice_muted = true")
    edited(config, "memory = true\nvoice_muted = true\nsave_history = 'sure'\n[mcp.memory]\nrisk = 'low'")
    trio.run(config.change, "voice_muted", None)
    settings = config.settings
    assert (settings.memory, settings.unasked_risk, settings.voice_muted) == (True, "low", False)
    assert settings.save_history


def test_a_wrong_table_can_be_taken_out(tmp_path):
    config = loaded(tmp_path, "[memory]\nenabled = false\ndays = 3")
    trio.run(config.change, "memory.days", None)
    assert ("days" in config.path.read_text(), config.settings.memory) == (False, False)


def test_a_wrong_daily_limit_with_no_earlier_one_spends_nothing(tmp_path):
    assert loaded(tmp_path, "llm_daily_usd = '$5'").settings.llm_daily_usd == 0


@pytest.mark.long
def test_a_wrong_profile_keeps_what_it_ran(home):
    (profile := home.state / "profiles" / "claude.toml").parent.mkdir(parents=True)
    profile.write_text("command = 'jail claude'")

    def command() -> list[str]:
        return next(each["command"] for each in home.json("clis") if each["name"] == "claude")

    before = command()
    profile.write_text("command = 'jail claude'\nstartup_secnds = 1")
    home.run("server", "restart")
    assert command() == before
    assert "jail" in str(before)


def test_every_setting_is_known_to_bear_on_safety_or_not():
    from zerotui.config.loosening_guard import LOOSENED

    others = """macros worktree_folder theme mouse sidebar sidebar_width ime_cursor notify prefix
        escape_time_ms keys direct_keys unknown_expiry_seconds llm_model llm_gpu llm_threads llm_context
        llm_keep_seconds smart smart_floor audio_input audio_output voice_model voice_language voice_compute
        voice_sensitivity voice_pause_ms voice_headphones speech_model speech_voice speech_volume
        speech_replies speech_announce music_classifier music_model monthly_warning_percent prices
        machine_name quota_warning_percent"""
    assert sorted([*LOOSENED, *others.split()]) == sorted(all_settings().model_fields)
