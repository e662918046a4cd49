"""The manual's examples, commands and links agree with the product."""

import re
import shlex
from collections.abc import Iterator
from functools import cache
from itertools import takewhile

import pytest
import typer

from tests.support.manual import PAGES, example, examples
from tests.support.needs import ROOT
from tests.support.plans import PlanDriver, fill
from zerotui.agents import profile_loader
from zerotui.agents.verbs import agentzero
from zerotui.cli import help_overview, reference, typer_app
from zerotui.config import config_file
from zerotui.features.task_graphs import task_file

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def root_command():
    return typer.main.get_command(typer_app.build([]))


def command_of(words: list[str]) -> tuple[object, list[str]]:
    command = root_command()
    while words and words[0] in getattr(command, "commands", {}):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def calls_in(script: str) -> Iterator[list[str]]:
    for line in script.replace("\\\n", " ").splitlines():
        if "zerotui " in line:
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = list(lexer)
            for index, word in enumerate(words):
                if word.rpartition("/")[2] == "zerotui":
                    yield list(takewhile(lambda each: each.strip("();<>|&") or not each, words[index + 1 :]))


@each_page
def test_every_command_in_an_example_parses(page):
    for call in filter(None, (call for script in examples(page, "sh") for call in calls_in(script))):
        command, rest = command_of(call)
        assert rest != call or call[0].startswith("-"), call
        if not hasattr(command, "commands") or rest:
            assert not command.make_context("zerotui", [*rest]).args, call


@each_page
def test_every_command_and_flag_in_the_text_exists(page):
    for mention in re.findall(r"`zerotui ([a-z][^`\n]*)`", page.read_text()):
        if mention == "host serve":  # what ssh runs
            continue
        command, rest = command_of(mention.split())
        assert command is not root_command(), mention
        assert not (hasattr(command, "commands") and rest and rest[0].isalpha() and rest[0].islower()), (
            mention
        )
        flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)} | {"--help"}
        assert set(re.findall(r"--[a-z][a-z-]*", " ".join(rest).partition(" -- ")[0])) <= flags, mention


@each_page
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"(?s)```python.*?```", "", page.read_text())
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_file_and_class_that_the_architecture_page_names_exists():
    prose = re.sub(r"(?s)```.*?```", "", (ROOT / "docs" / "architecture.md").read_text())
    files = [*(ROOT / "zerotui").rglob("*.*"), *(ROOT / "tests").rglob("*.py")]
    paths = [path.as_posix() for path in files]
    for name in re.findall(r"`([a-z_/]+\.(?:py|toml)|[a-z_/]+/)`", prose):
        assert any(f"/{name}" in path for path in paths), name
    code = "".join(path.read_text() for path in files if path.suffix == ".py")
    for name in re.findall(r"`((?:[A-Z][a-z]+)+)`", prose):
        assert re.search(rf"class {name}\b", code), name


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert set(listed) >= {page.name for page in (ROOT / "docs").glob("*.md")}


def test_the_generated_pages_are_current():
    for name, text in (("reference.md", reference.page()), ("keys.md", reference.keys_page())):
        assert (ROOT / "docs" / name).read_text() == text, f"run the command at the top of docs/{name}"


def test_the_help_names_every_command_once():
    listed = [
        name for rows in help_overview.rows_by_job().values() for names in rows for name in names.split()
    ]
    spellings = {
        name for name, c in root_command().commands.items() if c.rich_help_panel == agentzero.SECTION
    }
    assert len(listed) == len(set(listed))
    assert set(listed) | spellings | {"help"} == set(root_command().commands)


def test_the_help_fits_two_screens_and_leaves_other_spellings_to_a_topic(home):
    lines = home.run("--help").split("\n")
    assert len(lines) <= 2 * 23
    assert max(map(len, lines)) <= 80
    assert "terminal-send" in home.run("help", "commands")


@pytest.mark.parametrize(
    "name", ["configuration.md", "agents.md", "coding-agent.md", "cost.md", "hosts.md", "models.md"]
)
def test_the_example_settings_are_valid(name):
    found = examples(page := ROOT / "docs" / name, "toml")
    for text in found[: 1 if name == "configuration.md" else None]:  # its next is a theme
        parsed, problems = config_file.parse(text, page)
        assert (bool(parsed.model_fields_set), problems) == (True, [])


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for line in (ROOT / "README.md").read_text().splitlines() if line.endswith("pytest")]
    assert command in (ROOT / ".ci" / "run").read_text()


def test_the_example_profile_is_valid(tmp_path):
    (tmp_path / "mycli.toml").write_text(example("profiles.md", "toml"))
    profiles, problems = profile_loader.load_profiles(tmp_path)
    assert ("mycli" in profiles, problems) == (True, [])


def test_the_example_task_graph_is_valid(tmp_path):
    (tmp_path / "tasks").write_text(example("task-graphs.md", "toml"))
    assert len(task_file.read(tmp_path / "tasks")[1]) == 4


def test_the_example_plan_is_valid(tmp_path):
    driver = PlanDriver(tmp_path.resolve())
    fill(driver.root, {"notes.txt": "", "config.json": '{"debug": true}'})
    assert driver("create", text=example("plans.md", "json"), name="")["total"] == 6
