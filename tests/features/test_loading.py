"""A feature is one folder. These tests run copies of zerotui whose folders have been changed."""

import re
import shutil
import subprocess
import sys
from functools import partial
from importlib import import_module
from typing import Any, get_args, get_type_hints

import pytest

from tests.support import needs
from tests.support.waiting import until
from zerotui.config.settings import all_settings
from zerotui.runtime.features import installed_features, load
from zerotui.server.verb_catalog import BASE_VERBS, every_verb, find_verb, verbs_of

DECLARATIONS = {"__init__.py", "feature.py", "settings.py"}


@pytest.fixture
def features(home):
    """The features' folder in a copy of zerotui, which the home runs."""
    copy = home.root / "copy"
    for name in ("zerotui", "themes", "skills"):
        shutil.copytree(needs.ROOT / name, copy / name)
    home.env["PYTHONPATH"] = str(copy)
    return copy / "zerotui" / "features"


def remove_with_dependents(features, name):
    shutil.rmtree(features / name, ignore_errors=True)
    for other in installed_features():
        if name in other.needs:
            remove_with_dependents(features, other.name)


def add_the_worked_example(features):
    page = (needs.ROOT / "docs" / "architecture.md").read_text()
    (features / "bookmarks").mkdir()
    (features / "bookmarks" / "__init__.py").touch()
    for path, code in re.findall(r"(?s)```python\n# zerotui/features/(\S+)\n(.*?)```", page):
        (features / path).write_text(code)


def test_the_architecture_page_s_feature_works_from_its_folder_alone(home, features, attach):
    home.shell("work")  # so that the table is added to a database that is in use
    add_the_worked_example(features)
    home.run("server", "restart")
    assert "Folders to come back to" in home.run("--help")
    for name in ("older", "newer"):
        home.run("bookmark", "add", f"/{name}")
    assert home.run("bookmark", "ls").split() == ["/newer", "/older"]
    home.run("config", "set", "bookmarks_shown", "1")
    assert "bookmarks_shown" in home.fails(2, "config", "set", "bookmarks_shown", "0")
    home.run("server", "restart")
    assert home.json("bookmark", "ls") == [{"folder": "/newer"}]
    outer = attach()
    outer.command("y")
    outer.see("/newer")


@pytest.mark.long
def test_mypy_passes_that_feature_until_its_screen_misspells_a_key(features):
    needs.module("mypy", "lint")
    add_the_worked_example(features)
    options = "--config-file", needs.ROOT / "pyproject.toml", "--cache-dir", features.parents[2] / "cache"
    mypy = [sys.executable, "-m", "mypy", *options, "zerotui/features/bookmarks"]
    check = partial(subprocess.run, mypy, cwd=features.parents[1], capture_output=True, text=True)
    assert "Success" in check().stdout
    screen = features / "bookmarks" / "ui.py"
    screen.write_text(screen.read_text().replace('one_line(each["folder"])', 'one_line(each["foldr"])'))
    assert 'has no key "foldr"' in check().stdout


def test_no_verb_returns_untyped_data():
    untyped = {Any, object, dict[str, Any], dict[str, object]}
    for name, verb in every_verb().items():
        kinds = [get_type_hints(verb.function)["return"]]
        for kind in kinds:
            assert kind not in untyped, name
            kinds += get_args(kind)


def test_the_server_runs_panes_and_a_ui_with_no_feature_s_code(home, features, attach, repo):
    for path in features.glob("*/*"):
        if path.name not in DECLARATIONS:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    home.shell("work")
    outer = attach()
    outer.type("echo $((6 * 7))\r")
    outer.see("42")
    home.run("config", "set", "sidebar_width", "30")
    home.run("server", "restart")
    assert "42" in home.run("read", "work")
    assert home.json("inbox") == home.json("status")["faults"] == []


def test_a_feature_that_cannot_start_is_a_fault_and_the_server_runs(home, features):
    home.run("server", "start")
    (home.state / "plans.db").touch()
    (features / "plans" / "service.py").write_text("raise RuntimeError('broken')")
    home.expects_tracebacks = True
    assert "PlanService could not start: RuntimeError('broken')" in home.fails(0, "server", "restart")
    home.shell("work")


def test_a_feature_that_a_setting_cannot_start_is_a_fault(home, features):
    (features / "costs" / "budget.py").write_text("raise RuntimeError('broken')")
    home.expects_tracebacks = True
    home.run("config", "set", "monthly_cap_usd", "10")
    [fault] = until(lambda: home.json("status")["faults"])
    assert "Budget could not start: RuntimeError('broken')" in fault


def test_a_new_home_is_never_taken_for_one_that_needs_a_migration(home, features):
    (features / "assistant" / "coder" / "redaction_migration.py").write_text("raise RuntimeError")
    home.run("server", "start")
    (home.state / "chat-history").touch()
    home.run("server", "restart")
    assert home.json("status")["faults"] == []


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(each.name, marks=() if each.name == "music" else pytest.mark.long)
        for each in installed_features()
    ],
)
def test_the_rest_works_once_a_feature_and_those_that_need_it_are_deleted(home, features, attach, name):
    remove_with_dependents(features, name)
    kept = [each for each in installed_features() if (features / each.name).exists()]
    gone = [each for each in installed_features() if each not in kept]
    home.shell("work")
    overview, commands = home.run("--help"), home.run("help", "commands")
    listed = {word for names in re.findall(r"(?m)^  (\S.*?)  ", overview) for word in names.split()}
    for feature in installed_features():
        words = set(feature.overview[1].split())
        assert words <= listed if feature in kept else not words & listed
    for feature in gone:
        word = feature.overview[1].split()[0]
        assert f"│ {word} " not in commands
        assert "No such command" in home.fails(2, word)
    assert "Traceback" not in home.attempt("doctor").stderr
    if (features / "models").exists():
        assert home.json("models", "ls")
    outer = attach()
    outer.command("S")
    outer.see("history_lines")
    assert home.json("config", "show")["problems"] == []


def test_every_verb_is_found_by_the_words_that_its_feature_declares():
    for name, verb in every_verb().items():
        assert find_verb(name) is verb
    assert len(every_verb()) == len(BASE_VERBS) + sum(len(verbs_of(each)) for each in installed_features())


@pytest.mark.parametrize("feature", installed_features(), ids=lambda feature: feature.name)
def test_all_that_a_feature_declares_for_the_server_exists(feature):
    for reference in filter(None, [feature.agent_hook, *(rule.service for rule in feature.autostart)]):
        assert isinstance(load(feature.locate(reference)), type)
    named = [feature.switch, *(name for rule in feature.autostart for name in rule.settings)]
    named += [name for each in feature.engines for name in (each.engine_setting, each.model_setting)]
    assert set(filter(None, named)) <= all_settings().model_fields.keys()
    assert feature.palette.keys() <= verbs_of(feature).keys()


def test_the_names_that_released_keepers_and_launchers_use_are_kept():
    assert callable(import_module("zerotui.cli.entry").main)
    for path in ("__main__.py", "server/__main__.py", "terminal/keeper.py"):
        assert (needs.ROOT / "zerotui" / path).exists()
