"""The starter skills are imported, and the `/` menu lists macros, skills and commands."""

from tests.support import fakes


def test_starter_skills_are_imported_and_listed_with_macros(home):
    home.configure('[macros]\nship = "Run the tests,\\nthen commit."')
    assert {file["status"] for file in home.json("skills", "import")["files"]} == {"written"}
    edited = home.folder / ".claude" / "skills" / "zerotui" / "SKILL.md"
    assert edited.read_text() == (home.folder / ".agents" / "skills" / "zerotui" / "SKILL.md").read_text()
    edited.write_bytes(
        "\ufeff---\r\nname: zerotui\r\ndescription: >\r\n  Mine,\r\n  folded.\r\n---\r\n".encode()
    )
    assert "--force" in home.run("skills", "import")

    home.logger("codex", "", "--agent", "codex")
    fakes.start(home, "claude")
    menu = home.json("skills", "ls", "claude")
    assert [entry["text"] for entry in menu] == [
        "Run the tests,\nthen commit.",
        "/zerotui",
        "/zerotui-review",
    ]
    assert menu[1]["description"] == "Mine, folded."
    assert home.json("skills", "ls", "codex")[1]["text"] == "$zerotui"


def test_the_briefing_is_a_help_topic(home):
    assert "zerotui ask TARGET" in home.run("help", "agents")


def test_a_clis_own_slash_commands_end_the_menu(home):
    home.configure('[macros]\nship = "Commit."')
    home.run("skills", "import")
    fakes.start(home, "claude")
    home.logger("gemini", "", "--agent", "gemini")
    for pane, file, text in (
        ("claude", ".claude/commands/fix.md", "---\ndescription: Mend it\n---\nFix $ARGUMENTS"),
        ("gemini", ".gemini/commands/fix.toml", 'description = "Mend it"\nprompt = "Fix"'),
    ):
        (home.folder / file).parent.mkdir(parents=True)
        (home.folder / file).write_text(text)
        (home.folder / file).with_name("wrong.toml").write_text("=")
        command = {"name": "fix", "kind": "command", "description": "Mend it", "text": "/fix"}
        assert home.json("skills", "ls", pane)[-1] == command
