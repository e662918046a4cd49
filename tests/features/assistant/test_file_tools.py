"""These tests cover what the file tools reach, and how they change files."""

import json
import os
import random
from contextlib import closing

import pytest

from tests.support import coder
from tests.support.endpoint import calls, says
from tests.support.plans import fill, jpeg, snapshot_of
from tests.support.waiting import until
from zerotui.errors import ZerotuiError
from zerotui.features.assistant.tools.file_worker import HANDLERS

SECRET = "the crown jewels"


def lay_traps(root):
    """Make a workspace called project, with links to secrets beside it."""
    inside = root / "project"
    fill(root, {"outside/secret.txt": SECRET, "project-old/secret.txt": SECRET, "project/src/a.txt": "plain"})
    links = {
        "dir": "../outside",
        "file": root / "outside/secret.txt",
        "chain": "dir",
        "src/up": "../..",
        "loop": "loop",
    }
    for name, target in (links | {"dangling": "../outside/new.txt", "fine": "src/a.txt"}).items():
        (inside / name).symlink_to(target)
    os.mkfifo(inside / "pipe")
    return inside


def look(root, operation, path, **options):
    """Have the file worker's handler do an operation, in this process."""
    request = {"root": str(root), "keys_file": "", "secrets": [], "path": path}
    request["options"] = options.get("pattern", options)  # that is all that `find` takes
    with closing(dict(HANDLERS)[operation](request)) as work:
        try:
            while True:
                next(work)
        except StopIteration as end:
            return end.value
        except ZerotuiError as error:
            return f"error: {error}"


def test_no_path_link_or_glob_shows_what_is_outside(tmp_path):
    root, rng = lay_traps(tmp_path.resolve()), random.Random(10)
    parts = [
        "..",
        ".",
        "",
        "src",
        "up",
        "dir",
        "chain",
        "file",
        "loop",
        "pipe",
        "outside",
        "project",
        "~",
        "\0",
    ]
    parts += ["project-old", "secret.txt", str(tmp_path), "*", "**", "{..,src}", "a.txt"]
    for _ in range(600):
        path, glob = ("/".join(rng.choices(parts, k=rng.randint(1, 4))) for _ in range(2))
        seen = [
            look(root, "read", path=path, line=1, lines=None, room=99),
            look(root, "listing", path=path),
            look(root, "find", pattern=glob, path="."),
            look(root, "find", pattern="*", path=path),
            look(root, "grep", text="crown", path=rng.choice([path, "."]), glob=glob, regex=False),
        ]
        assert SECRET not in str(seen), (path, glob)
        assert "secret" not in str([each for each in seen if not str(each).startswith("error")]), (path, glob)
    assert look(root, "read", path="fine", line=1, lines=None, room=99)["text"] == "plain"
    assert look(root, "find", pattern="**/*.txt", path=".") == "src/a.txt"


def test_a_search_follows_gitignore_and_takes_files_as_people_save_them(tmp_path):
    root = tmp_path.resolve()
    files = {
        ".gitignore": "\ufeffout/\r\n*.log\r\n",
        "out/x.py": "Needle",
        "a/.gitignore": "!keep.log",
        "a/keep.log": "x\nNeedle",
    }
    fill(root, files | {"b.log": "Needle", "wide.txt": "한 needle\r\n".encode("utf-16"), "bin": b"needle\0"})
    grep = {"path": ".", "glob": "*", "regex": False}
    assert look(root, "grep", text="needle", **grep) == "wide.txt:1: 한 needle\na/keep.log:2: Needle"
    assert look(root, "grep", text="Needle", **grep | {"path": "out"}) == "out/x.py:1: Needle"
    assert "error: The text" in look(root, "grep", text="(", **grep | {"regex": True})


def test_a_read_refuses_a_binary_file_and_says_where_a_long_one_goes_on(tmp_path):
    root = tmp_path.resolve()
    fill(root, {"bin": b"needle\0", "long": "".join(f"line {n}\n" for n in range(1, 100))})
    assert "binary" in look(root, "read", path="bin", line=1, lines=None, room=99)
    part = look(root, "read", path="long", line=10, lines=None, room=20)
    assert (part["text"], part["remark"]) == ("line 10\nline 11", "Lines 10-11 of 99. Give line=12 for more.")


def test_even_with_yes_no_write_lands_outside(home, endpoint):
    lay_traps(home.root)
    os.link(home.root / "outside/secret.txt", home.folder / "hard")
    before = snapshot_of(home.root / "outside")
    paths = [
        "../outside/x",
        "dir/x",
        "file",
        "chain/secret.txt",
        "src/up/outside/x",
        "dangling",
        "hard",
        "pipe",
    ]
    paths += [str(home.root / "project-old/x"), "~/x", "loop/x"]
    steps = [calls("write_file", path=path, content="owned") for path in paths]
    steps += [calls("edit_file", path="file", old="crown", new="x"), calls("organise_photos", path="dir")]
    told = coder.results(home, endpoint, *steps, flags=("--yes",))
    assert [each[:7] for each in told] == ["Failed:"] * len(steps)
    assert snapshot_of(home.root / "outside") == before
    assert sorted(os.listdir(home.root / "project-old")) == ["secret.txt"]


@pytest.mark.long
def test_a_file_that_keeps_changing_gets_three_new_tries(home, endpoint):
    target = home.folder / "busy.txt"
    target.write_text("0")

    def racing(number):
        return lambda handler: (
            target.write_text(str(number)),
            calls("write_file", path="busy.txt", content="x")(handler),
        )

    for number in range(1, 5):
        endpoint.will(calls("read_file", path="busy.txt"), racing(number))
    assert coder.outcome(home, "run", "go", "-y")["stopReason"] == "Stale"
    assert target.read_text() == "4"
    endpoint.has_had(8)


@pytest.mark.long
def test_undo_takes_a_whole_turn_keeps_later_work_and_outlives_a_crash(home, endpoint):
    lines = "".join(f"{n}\n" for n in range(20))
    fill(home.folder, {"a.txt": lines, "b.txt": "one\n"})
    edits = [calls("edit_file", path="a.txt", old=old, new=new) for old, new in (("19", "x"), ("x", "y"))]
    coder.results(home, endpoint, *edits, calls("write_file", path="new/c.txt", content="c"), flags=("-y",))
    second = (
        calls("read_file", path="b.txt"),
        calls("write_file", path="b.txt", content="two\n"),
        calls("write_file", path="d.txt", content="d"),
    )
    coder.results(home, endpoint, *second, flags=("-y", "--resume"), text="again")
    (home.folder / "b.txt").write_text("mine\n")
    (home.folder / "a.txt").write_text("mine\n" + (home.folder / "a.txt").read_text())
    home.kill_everything()

    assert "Nothing was undone.\nb.txt has changed since" in home.fails(3, "assistant", "undo")
    assert (home.folder / "d.txt").exists()
    assert "Undid “again”: d.txt.\nSkipped: b.txt" in home.run("assistant", "undo", "--skip-conflicts")
    assert "a.txt keeps the later edits" in home.run("assistant", "undo")
    assert {p.name: p.read_text() for p in home.folder.iterdir()} == {
        "a.txt": "mine\n" + lines,
        "b.txt": "mine\n",
    }
    assert "nothing to undo" in home.fails(1, "assistant", "undo")
    coder.results(home, endpoint, flags=("--resume",))
    assert "I have undone your changes to a.txt, new/c.txt." in str(endpoint.requests[-1]["messages"])


def test_undo_skips_only_conflicts_and_keeps_a_turn_that_is_refused_for_another_reason(home, endpoint):
    coder.results(home, endpoint, calls("write_file", path="a.txt", content="a"), flags=("-y",))
    steps = [{"run": "touch waits; until test -e go; do sleep 0.05; done"}]
    (home.root / "plan.json").write_text(json.dumps({"steps": steps}))
    other = home.json("plan", "create", home.root / "plan.json")
    home.run("plan", "apply", other["id"], "--digest", other["digest"], "--detach")
    try:
        until((home.folder / "waits").exists)
        assert "is at work on" in home.fails(3, "assistant", "undo", "--skip-conflicts")
    finally:
        (home.folder / "go").touch()
    until(lambda: home.json("plan", "show", other["id"])["state"] == "succeeded")
    assert "Undid" in home.run("assistant", "undo")
    assert not (home.folder / "a.txt").exists()


@pytest.mark.long
def test_organise_my_photos_needs_no_model_and_asks_where_they_are(home):
    fill(home.root, {"Pictures/a.jpg": jpeg("2021:03:04 10:00:00")})
    before = snapshot_of(home.root / "Pictures", times=False)
    asked = coder.outcome(home, "run", "Organise my photos")
    assert (asked["ok"], asked["stopReason"], "Which folder" in asked["text"]) == (True, "Question", True)
    refused = home.fails(3, "assistant", "run", "organize my photos in ~/Pictures")
    assert "a.jpg → 2021-03/a.jpg" in refused
    assert snapshot_of(home.root / "Pictures", times=False) == before
    assert (
        "1 move" in coder.outcome(home, "run", "~/Pictures", "--session", asked["session"], "--yes")["text"]
    )
    assert (home.root / "Pictures/2021-03/a.jpg").exists()
    home.run("assistant", "undo")
    assert snapshot_of(home.root / "Pictures", times=False) == before


@pytest.mark.long
def test_ai_mode_has_the_same_tools_in_the_focused_workspace(home, endpoint, attach):
    fill(home.folder, {"a.txt": "old\n", "config.yaml": "model:\n  base_url: [broken"})
    outer = attach()
    endpoint.will(calls("edit_file", path="a.txt", old="old", new="new"), says("Changed it."))
    outer.command("Bchange a.txt\r")
    outer.see("+new")
    home.run("approve", home.json("inbox")[0]["id"])
    outer.see("Changed it.")
    assert (home.folder / "a.txt").read_text() == "new\n"
    outer.type("/undo\r")
    outer.see("Undid")
    assert (home.folder / "a.txt").read_text() == "old\n"


@pytest.mark.long
def test_the_server_stops_while_an_edit_waits_for_approval(home, endpoint, attach):
    endpoint.will(calls("write_file", path="a.txt", content="new"))
    attach().command("Bmake a.txt\r")
    until(lambda: home.json("inbox"))
    home.stop()
    until(lambda: not home.processes(), home.log)
    assert not (home.folder / "a.txt").exists()
