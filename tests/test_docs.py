import re

from tests.support.needs import ROOT
from zerotui.cli import reference
from zerotui.core import settings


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
