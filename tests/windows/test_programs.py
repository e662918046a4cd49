"""Finding programs, and handing them words through cmd."""

import json
import os
import subprocess
import sys

import pytest
import win32clipboard

from tests.windows.home import IS_WINE
from zerotui.errors import UsageError
from zerotui.platform import clipboard, shells
from zerotui.platform.windows import command_lines

SHOW = "import json, os, sys; print(json.dumps([os.getcwd(), os.environ.get('MINE'), *sys.argv[1:]]))"
# The lines that matter in what npm writes for a package's script.
NPM_SHIM = 'SET "_prog=python"\nendLocal & "%_prog%"  "%dp0%\\node_modules\\agent\\cli.py" %*\n'


@pytest.fixture
def folder(tmp_path):
    (made := tmp_path.resolve() / "two words & more").mkdir()
    (made / "show.py").write_text(SHOW)
    return made


def output_of(line):
    return json.loads(subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout)


def received(argv, environment=os.environ):
    program, rest = command_lines.command_line(list(map(str, argv)), environment)
    return output_of(f'"{program}" {rest}')[2:]


def test_a_program_is_found_on_the_path_and_never_in_the_folder(tmp_path, folder):
    for path in (folder / "agent", folder / "agent.cmd", tmp_path / "agent.exe"):
        path.touch()
    assert command_lines.locate("agent", str(tmp_path), {"PATH": f';"{folder}"'}) == str(folder / "agent.cmd")
    assert command_lines.locate("agent", str(tmp_path), {"PATH": ""}) is None
    assert command_lines.locate(".\\agent", str(tmp_path), {"PATH": ""}) == str(tmp_path / "agent.exe")


def test_a_batch_file_gets_its_words_or_is_refused(tmp_path, folder):
    (batch := tmp_path / "my tool.cmd").write_text(f'@"{sys.executable}" "{folder / "show.py"}" %*\n')
    words = ["plain", "a & b | c > d", 'a "quoted" word', "", "in a folder\\"]
    assert received([batch, *words]) == words
    for word in ("%PATH%", "two\nlines"):
        with pytest.raises(UsageError, match="is a batch file"):
            received([batch, word])


def test_npms_batch_file_is_passed_over_so_that_any_prompt_arrives(folder):
    (package := folder / "node_modules" / "agent").mkdir(parents=True)
    (package / "cli.py").write_text(SHOW)
    (folder / "agent.cmd").write_text(NPM_SHIM)
    words = ['100% "sure" & %PATH%\nsecond line']
    assert received([folder / "agent.cmd", *words], {"PATH": os.path.dirname(sys.executable)}) == words


def test_cmd_runs_the_line_that_resumes_an_agent(folder):
    line = shells.launch_line(
        "cmd", [sys.executable, "show.py", "a & b", "--resume"], str(folder), {"MINE": "c d"}
    )
    assert output_of(shells.shell_command(line, os.environ)) == [str(folder), "c d", "a & b", "--resume"]


@pytest.mark.skipif(not (IS_WINE or "CI" in os.environ), reason="it would replace what you have copied")
def test_the_clipboard_gets_text_with_windows_line_ends():
    clipboard.copy("한글\ntwo\r\nthree")
    win32clipboard.OpenClipboard()
    try:
        assert win32clipboard.GetClipboardData(win32clipboard.CF_UNICODETEXT) == "한글\r\ntwo\r\nthree"
    finally:
        win32clipboard.CloseClipboard()
