"""What zerotui types into PowerShell is run by the PowerShell that there is for Linux and macOS."""

import base64
import json
import subprocess
import sys

import pytest

from tests.support import needs
from zerotui.agents.approvals import desktop_notifications
from zerotui.platform import shells

pytestmark = pytest.mark.long

AWKWARD = 'it\'s ‘curly’ $HOME `n $(exit 9); "한글"'
SHOW = "import json, os, sys; print(json.dumps([os.getcwd(), os.environ['MINE'], *sys.argv[1:]]))"


@pytest.fixture
def pwsh(home):
    home.env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    return [needs.program("pwsh"), "-NoLogo", "-NoProfile"]


def run(home, pwsh, script):
    encoded = base64.b64encode(script.encode("utf-16-le")).decode()
    command = [*pwsh, "-NonInteractive", "-EncodedCommand", encoded]
    return json.loads(subprocess.run(command, env=home.env, capture_output=True, check=True).stdout)


def test_an_ask_gives_the_output_and_the_status(home, pwsh):
    home.run("new", "--name", "ps", "--", *pwsh)
    home.wait("ps", "PS .*>")
    assert home.run("ask", "ps", "$kept = 'it''s\ttabbed'\n$kept.Split(\"`t\")") == "it's\ntabbed"
    assert home.run("ask", "ps", "$kept.Length") == "11"
    assert home.attempt("ask", "ps", "sh -c 'exit 7'").returncode == 7
    for failing, said in (("Get-Item nowhere", "Cannot find path"), ("if (", "Missing")):
        done = home.attempt("ask", "ps", failing)
        assert (done.returncode, said in done.stdout) == (1, True), done


def test_the_line_that_resumes_an_agent_keeps_every_word(home, pwsh):
    (folder := home.folder / "[a] it's").mkdir()
    words = [AWKWARD, "two\nlines\tand a tab", "--resume"]
    line = shells.launch_line("pwsh", [sys.executable, "-c", SHOW, *words], str(folder), {"MINE": AWKWARD})
    assert "\n" not in line
    assert run(home, pwsh, line) == [str(folder), AWKWARD, *words]


def test_a_toasts_text_stays_text(home, pwsh, monkeypatch):
    """Only Windows has the toast itself, so the rest of the script is parsed and not run."""
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        encoded = desktop_notifications._command("-title", AWKWARD)[-1]
    setting, showing = base64.b64decode(encoded).decode("utf-16-le").split("\n", 1)
    parsing = f"$null = [scriptblock]::Create({shells.quoted_for_powershell(showing)})"
    script = f"$ErrorActionPreference = 'Stop'; {setting}; {parsing}; ConvertTo-Json $texts"
    assert run(home, pwsh, script) == ["-title", AWKWARD]
