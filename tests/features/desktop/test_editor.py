"""The editor workflow, with the real Mousepad."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.support import coder, needs
from tests.support.endpoint import calls
from tests.support.waiting import until

pytestmark = pytest.mark.long

ORIGINAL = "\ufeffone\r\n\r\n둘\r\n".encode()


@pytest.fixture
def source(home):
    needs.program("mousepad")
    (path := home.folder / "a.txt").write_bytes(ORIGINAL)
    return path


def planned(home, *words):
    plan = home.json("os", "edit", "a.txt", "--copy", "b.txt", "--new", "three", "--allow-input", *words)
    return "plan", "apply", plan["id"], "--digest", plan["digest"]


def test_an_edit_that_cannot_be_planned_is_refused(home, screen, source):
    words = "os", "edit", "a.txt", "--copy", "새 폴더/b.txt", "--old", "둘", "--new", "two\n\n셋"
    assert "gate denied" in home.fails(3, *words)
    assert "already exists" in home.fails(3, *words[:4], "a.txt", *words[5:], "--allow-input")
    assert "no file at" in home.fails(2, *words[:2], "typo.txt", *words[3:], "--allow-input")
    assert "was not found" in home.fails(1, *words, "--allow-input", "--editor", "no-such-editor")
    assert not screen.windows()
    assert [*home.folder.iterdir()] == [source]
    assert source.read_bytes() == ORIGINAL


def test_an_edit_is_previewed_approved_verified_and_undone(home, screen, source):
    words = "os", "edit", "a.txt", "--copy", "새 폴더/b.txt", "--old", "둘", "--new", "two\n\n셋"
    plan = home.json(*words, "--allow-input")
    assert {"-둘", "+two", "+셋"} <= set(plan["actions"][-1]["diff"])
    assert not screen.windows()
    assert "succeeded" in home.run("plan", "apply", plan["id"], "--digest", plan["digest"])
    assert (home.folder / "새 폴더/b.txt").read_bytes() == "\ufeffone\r\n\r\ntwo\r\n\r\n셋\r\n".encode()
    assert "Saved the copy." in home.run("plan", "show", plan["id"])
    last = home.json("os", "audit")["entries"][-1]
    assert (last["verb"], last["caller"], last["ok"]) == ("edit_apply", "plan", True)
    assert not screen.windows()
    home.run("plan", "undo", plan["id"], "--yes")
    assert [*home.folder.iterdir()] == [source]
    assert source.read_bytes() == ORIGINAL


def test_applying_an_edit_needs_a_display(home, screen, source):
    assert "no display here" in home.fails(1, *planned(home), env=home.env | {"DISPLAY": ""})


def test_an_edit_is_stale_once_its_source_has_changed(home, screen, source):
    applying = planned(home)
    source.write_text("changed")
    assert "a.txt" in home.fails(3, *applying)


@pytest.mark.parametrize(
    ("what", "cause"), [("moves", "you used the keyboard or mouse"), ("replaces", "closed or replaced")]
)
def test_it_stops_when_the_person_steps_in_or_the_window_is_replaced(home, screen, source, what, cause):
    # Here the key for Save As opens a tab, so the driver goes on waiting for the dialog. Stopping it by a
    # signal would not do: xa11y grabs the X server as it reads a window, and all other clients would hang.
    keys = Path(home.env["HOME"], ".config/Mousepad/accels.scm")
    keys.parent.mkdir(parents=True)
    keys.write_text(
        '(gtk_accel_path "<Actions>/win.file.save-as" "")\n'
        '(gtk_accel_path "<Actions>/win.file.new" "<Primary><Shift>s")\n'
    )

    def has_stopped():
        screen.tool("xdotool", "mousemove_relative", 1, 1)  # one right after its key passes for its own
        return applying.poll() is not None

    with home.start(*planned(home), "--json") as applying:
        (editor,) = until(lambda: screen.windows("Untitled"))
        if what == "moves":
            until(has_stopped)
        else:
            screen.open("a.txt", "mousepad", "--disable-server", "a.txt")
            os.kill(editor["pid"], signal.SIGKILL)
        result = json.loads(applying.communicate()[0])
    assert (result["state"], result["done"]) == ("failed", 0)
    assert cause in result["reason"]
    assert any(cause in (each["error"] or "") for each in home.json("os", "audit")["entries"])
    assert [*home.folder.iterdir()] == [source]
    assert source.read_bytes() == ORIGINAL
    assert len(screen.windows()) == 1  # whichever is there now belongs to the person


def test_the_assistant_asks_first_and_stays_in_the_workspace(home, screen, endpoint, source):
    home.env["ZEROTUI_OS_INPUT_ALLOWED"] = "1"
    step = calls("os_edit", path="a.txt", copy="b.txt", new="three")
    assert "not allowed" in coder.results(home, endpoint, step)[0]
    outside = calls("os_edit", path="a.txt", copy="../b.txt", new="three")
    told = coder.results(home, endpoint, outside, step, flags=("--yes",))
    assert "outside" in told[0]
    assert (home.folder / "b.txt").read_bytes() == ORIGINAL + b"three\r\n"
