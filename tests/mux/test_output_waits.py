"""``zerotui wait`` returns at a pane's match, silence or exit."""


def test_an_exit_is_noticed_while_a_grandchild_holds_the_terminal(home):
    home.script("parent", "trap '' HUP; sleep 300 & exit 3")
    assert home.run("wait", "parent", "--exit", "--timeout", 20) == "3"


def test_a_wait_finds_a_match_amid_a_flood_and_holds_up_no_other_call(home):
    home.script(
        "flood", r"read; seq 50000; echo needle; seq 50000; printf '\e]133;A\a'; read", "--size", "20x5"
    )
    assert "Timed out" in home.fails(124, "wait", "flood", "--match", "needle", "--timeout", 0.1)
    with home.connect() as raw:
        raw.send("call", id=1, verb="wait", args={"target": "flood", "match": "ne+dle"})
        raw.send("call", id=2, verb="ls")
        assert raw.receive("result")["id"] == 2
        home.run("key", "flood", "enter")
        assert raw.receive("result")["value"]["match"] == "needle"
    home.run("wait", "flood", "--until", "idle")
    home.run("wait", "flood", "--idle-ms", 50)


def test_a_wait_that_is_malformed_or_never_met_fails(home):
    home.script("busy", "while :; do echo x; sleep 0.02; done")
    assert "exactly one" in home.fails(2, "wait", "busy")
    assert "not a regular expression" in home.fails(2, "wait", "busy", "--match", "(")
    home.fails(124, "wait", "busy", "--idle-ms", 2000, "--timeout", 0.5)


def test_a_match_has_trailing_spaces_only_if_its_pattern_needs_them(home):
    home.script("job", "printf 'done %s  \\n' 1 2 3; read")
    assert home.json("wait", "job", "--match", "done 3 +$")["match"] == "done 3  "
    assert home.json("wait", "job", "--match", "done 2.*")["match"] == "done 2"
