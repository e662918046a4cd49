"""Scripts that were written for AgentZero Lite's command line keep working."""


def test_the_terminal_verbs_reach_panes_by_group_and_tab(home):
    home.shell("first")
    logger = home.logger("second")
    assert [tab["title"] for tab in home.json("terminal-list")["groups"][0]["tabs"]] == ["first", "second"]
    home.run("terminal-send", 0, 0, "echo", "$((6*7))")
    home.wait("first", r"42\n\$ ")
    home.run("terminal-wait", 0, 0, "--idle-ms", 50)
    assert home.run("terminal-read", 0, 0, "--last", 4) == "42\n$"
    for key in ("cr", "lf", "crlf", "esc", "shifttab", "backspace", "del", "ctrlc", "ctrld", "up", "hex:41"):
        home.run("terminal-key", 0, 1, key)
    logger.expect(b"\r\n\r\n\x1b\x1b[Z\x08\x7f\x03\x04\x1b[AA")
    assert home.run("--no-wait", "terminal-send", 0, 1, "late") == ""
    logger.expect(b"late\r")
    assert "0 1 (second)" in home.fails(1, "terminal-read", 0, 5)
    assert [(call["command"], call["status"]) for call in home.json("log", "--last", 1)] == [
        ("terminal-read 0 5", 1)
    ]


def test_the_verbs_that_name_no_pane_answer(home):
    home.script("first", "cat")
    said = home.json("bot-chat", "DONE(ok)", "--from", "Claude")
    assert said == {"ok": True, "from": "Claude", "message_length": 8}
    assert "none is attached" in home.fails(3, "copy")
    assert "terminal-send" in home.run("help", "commands")
