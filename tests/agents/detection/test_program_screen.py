"""Menus and questions are told by their look. `_` marks the cursor, which is hidden if there is none."""

import pytest

from zerotui.agents.detection.program_screen import ProgramScreen


def view_of(screen: str, *, reads_keys: bool = True) -> ProgramScreen:
    lines = screen.split("\n")
    row = next((number for number, line in enumerate(lines) if line.endswith("_")), len(lines) - 1)
    lines[row] = lines[row].removesuffix("_")
    return ProgramScreen(lines, row, lines[row].strip(), "_" in screen, False, reads_keys)


@pytest.mark.parametrize(
    "screen",
    [
        "│ Do you want to run this command? │\n│ ❯ 1. Yes │\n│   2. No, and say why │\n╰──╯",
        "Allow execution of: 'touch'?\n\n  1. Yes, allow once\n› 2. Always allow\n\n⠏ Waiting",
        "Approve tool call?\n\n  $ touch made\n\n [y] Approve   [n] Deny\n\n model $0.00",
        "Would you like to continue?\n> Continue (tab)\n  Continue + don't ask again\n  No (esc)",
        "│ ❯ 1. Allow once │\n│   2. Deny │\n ⚕ model\n────\n⚠ ❯ _\n────",
        "Permission for the bash tool\n1. Allow once\n2. Allow always\n3. Deny",
        "Overwrite the database\n\n     <Yes>        <No>",
        "Trust this folder\n  Trust\n  Exit",
        "Pick a colour\n red\n green\n↑↓ navigate",
        "Try the new plan\nEnter to continue",
        "Run rm -rf build?\n y - run it\n n - refuse\n_",
        "명령을 실행할까요?\n 1. 예\n 2. 아니오\n_",
        "Delete everything? [y/N]\nThis cannot be undone.\n_",
        "Proceed (y/n)\n\nmodel, 12% used",
    ],
)
def test_a_menu_is_recognised(screen):
    assert view_of(screen).shows_menu()


@pytest.mark.parametrize(
    "screen",
    [
        "What can I do for you?\n────\n❯ What can I do for you?\n────\n mock-model  ○ Plan ● Act (Tab)",
        "● Tip: /app\n  └ Prefer a workspace? Try it\n────\n❯ _\n────\n← open sidebar · ? help",
        "Shall I go on?\n● First point\n  and its second line\n● Second point\n────\n> _",
        "Shall I go on?\n❯ yes, and then\n  run the tests\n● Done\n────\n❯ _\n────\n  mock-model",
        "ok 1 - adds\nskip 2 - net\n[a] add  [d] delete\n> _",
        "The plan:\n1. Read the code\n2. Run the tests\n\n> _\nEnter to send",
        "❯ 1. Yes\n  2. No\nuser@far:~$ _",
        ">>> print('[y] Approve [n] Deny')\n[y] Approve [n] Deny\n>>> _",
        "Delete everything? [y/N] _",
    ],
)
def test_other_screens_are_no_menus(screen):
    assert not view_of(screen).shows_menu()


@pytest.mark.parametrize(
    ("screen", "reads_keys", "is_question"),
    [
        ("Delete everything? [y/N] _", False, True),
        ("Delete everything? [y/N]\n_", False, True),
        ("Are you sure (yes/no/[fingerprint])? _", True, True),
        ("Run it? (Y)es/(N)o [Yes]: _", True, True),
        ("[sudo] password for kim: _", True, True),
        ("1) one\n2) two\n#? _", False, True),
        ("Type the name to confirm _", False, True),
        ("Press Enter to wipe the disk, or Ctrl-C to abort.\n_", False, True),
        ("Type the name of the database to drop\n> _", False, True),
        ("Branch to delete: _", True, True),
        ("read> _", True, True),
        ("an answer\n> _", False, False),
        (">>> _", True, False),
        ("In [3]: _", True, False),
        ("(Pdb) _", True, False),
        ("Why? Because.\n$ _", False, False),
        ("an earlier line\n_", False, False),
    ],
)
def test_a_question_is_told_from_a_prompt(screen, reads_keys, is_question):
    assert view_of(screen, reads_keys=reads_keys).asks_for_a_line() == is_question


@pytest.mark.parametrize(
    ("screen", "is_shell"),
    [
        ("far:~$ _", True),
        ("Killed\n❯ _", True),
        ("zsh: killed     claude\n\n~/api on main\n❯ _", True),
        ("Done\n❯ _", False),
        ("Killed\n❯ claude\n> _", False),
    ],
)
def test_a_far_shell_is_told_from_an_agents_own_prompt(screen, is_shell):
    assert view_of(screen).shows_shell_after_program() == is_shell
