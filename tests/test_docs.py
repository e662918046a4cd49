import re

from tests.support.needs import ROOT
from tests.support.plans import Desk, fill
from zerotui.cli import reference
from zerotui.core import settings
from zerotui.workbench.graphs import task_file


def test_the_reference_page_is_current():
    remedy = "run: python -m zerotui.cli.reference > docs/reference.md"
    assert (ROOT / "docs" / "reference.md").read_text() == reference.page(), remedy


def test_the_example_settings_are_valid():
    page = ROOT / "docs" / "configuration.md"
    parsed, problems = settings.parse(re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)[0], page)
    assert parsed.cli
    assert problems == []


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for line in (ROOT / "README.md").read_text().splitlines() if line.endswith("pytest")]
    assert command in (ROOT / ".ci" / "run").read_text()


def test_the_example_task_graph_and_plan_are_valid(tmp_path):
    def example(page, language):
        return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[0]

    (tmp_path / "tasks").write_text(example("task-graphs.md", "toml"))
    assert len(task_file.read(tmp_path / "tasks")[1]) == 4
    fill((desk := Desk(tmp_path.resolve())).root, {"notes.txt": "", "config.json": '{"debug": true}'})
    assert desk("create", text=example("plans.md", "json"), name="")["total"] == 6
