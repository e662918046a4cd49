import json
import random

import pytest
from rich.cells import cell_len

from tests.support import fakes
from tests.support.waiting import until_equal
from zerotui.errors import ZerotuiError
from zerotui.features.notes import files, pencil_wireframes
from zerotui.features.notes.worker import blocks_of

NOTE = """---
title: Plan
---
# Plan

- one
  - inner
- two

```sh
touch a
touch b
```

```mermaid
graph LR
  Cart --> 결제
```

```Mermaid
sankey-beta
```
"""


def frame(*children, **more):
    return {"type": "frame", "children": list(children), **more}


def text(content):
    return {"type": "text", "content": content}


def drawn(*pages, width=60, **document):
    return list(pencil_wireframes.draw(json.dumps({"children": pages, **document}), "a.pen", width))


def test_a_note_is_cut_into_blocks():
    *blocks, _, _ = blocks_of(NOTE, "plan.md", 60)
    assert [(each["kind"], each["line"], each["text"]) for each in blocks[1:]] == [
        ("text", 4, "# Plan"),
        ("item", 6, "- one\n  - inner"),
        ("item", 8, "- two"),
        ("code", 10, "touch a\ntouch b"),
    ]


def test_a_diagram_is_drawn_or_says_why_it_is_not():
    *_, flow, unknown = blocks_of(NOTE, "plan.md", 60)
    assert all(part in flow["drawing"][1] for part in ("Cart", "►", "결제"))
    assert (unknown["drawing"], unknown["text"], "sankey" in unknown["problem"]) == ([], "sankey-beta", True)


def test_a_frame_is_laid_out_as_pencil_would():
    bar = frame(text("Left"), text("$label"), width="fill_container", height=90, fill="$ink", padding=[0, 20])
    bar |= {"layout": "horizontal", "justifyContent": "space_between", "alignItems": "center"}
    loose = frame(
        {"type": "ellipse", "x": 300, "width": 100, "height": 100}, {"type": "path"}, text("아래") | {"y": 50}
    )
    page = frame(bar, loose, name="Home", width=420, height=260, layout="vertical", padding=20, gap=10)
    first, second = drawn(page, frame(), {"type": "note"}, variables={"label": {"value": "Right"}})
    rows = {
        word: next(n for n, line in enumerate(first) if word in line)
        for word in ("Left", "Right", "╭", "아래")
    }
    assert rows["Left"] == rows["Right"] < rows["╭"] < rows["아래"]
    assert (first[rows["Left"]].index("Left"), first[rows["Right"]].index("Right")) == (6, 48)
    assert first[rows["╭"]].index("╭") == 45
    assert {cell_len(line) for line in first} == {60}
    assert ("Home 420×260" in first[0], "1920×1080" in second[0]) == (True, True)


def test_no_pencil_file_breaks_the_drawing():
    chance = random.Random(8)
    values = [
        0,
        -50,
        1e-9,
        7,
        300,
        999_999,
        float("nan"),
        "fill_container",
        "fit_content(9)",
        "$x",
        None,
        [],
        [1, 2, 3],
        {},
    ]
    values += ["vertical", "horizontal", "center", "space_between", "\x1b[2J한\n" * 9, True]
    names = ["x", "y", "width", "height", "layout", "gap", "padding", "justifyContent", "alignItems"]
    names += ["content", "fontSize", "fill", "name", "children"]

    def node(depth):
        children = [node(depth + 1) for _ in range(chance.randrange(4 - depth))]
        kind = chance.choice(["frame", "frame", "text", "ellipse", "icon_font"]) if depth else "frame"
        return {"type": kind, "children": children} | {
            name: chance.choice(values) for name in chance.sample(names, 5)
        }

    for _ in range(300):
        (page,) = drawn(node(0), width=40)
        assert max(map(cell_len, page)) <= 40
        assert "\x1b" not in "".join(page)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [("{\n?", "line 2"), ("[]", "no frame"), pytest.param("[" * 10**5, "too deeply", id="nested")],
)
def test_a_pencil_file_that_cannot_be_drawn_says_why(content, complaint):
    with pytest.raises(ZerotuiError, match=complaint):
        pencil_wireframes.draw(content, "a.pen", 40)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_keeps_the_encoding_and_line_ends_and_overwrites_no_other_edit(tmp_path, encoding):
    note = tmp_path / "a.md"
    note.write_bytes("하나\r\n".encode(encoding))
    content, version = files.read(note)
    assert files.save(note, content + "둘\n", version) == note
    assert files.save(note, "mine\n", version).name == "a (mine).md"
    assert note.read_bytes() == "하나\r\n둘\r\n".encode(encoding)


def test_untouched_lines_keep_their_odd_ends(tmp_path):
    (note := tmp_path / "a.md").write_bytes("a\r\nb\n\x0c\nc\u2028d\ne\n".encode())
    files.save(note, "a\nB\n\n\nc\nd\ne\n", files.read(note)[1])
    assert note.read_bytes().decode() == "a\r\nB\n\x0c\nc\u2028d\ne\n"


def test_a_block_renders_as_it_would_in_the_whole_note():
    first, second, inner = blocks_of(
        "1. [a][Site]\n1. b\n   ```mermaid\n   graph LR\n   A\n   ```\n\n[site]: /x", "a.md", 40
    )
    assert (first["markdown"], second["markdown"][:4], inner["kind"]) == (
        "1. [a][Site]\n\n[SITE]: </x>",
        "2. b",
        "diagram",
    )


@pytest.mark.long
def test_notes_are_listed_and_shown(home, repo):
    repo.write(
        {"plan.MD": NOTE.replace("\n", "\r\n"), "docs/a.pen": "{}", "out/b.md": "", ".gitignore": "out\n"}
    )
    assert home.json("notes", "ls") == ["plan.MD", "docs/a.pen"]
    assert "Cart" in home.run("notes", "show", "plan.MD")
    assert "not a note" in home.fails(2, "notes", "show", "app.py")


@pytest.mark.long
def test_a_block_is_a_message_to_an_agent_and_a_paste_to_another_program(home, repo):
    repo.write({"plan.MD": NOTE.replace("\n", "\r\n")})
    agent = fakes.start(home, "coder")
    home.run("notes", "send", "plan.MD", 3, "coder")
    until_equal(agent.prompts, ["- one\n  - inner"])
    pasting, plain = home.logger("pasting", "\x1b[?2004h"), home.logger("plain")
    assert home.run("notes", "send", "plan.MD", 5, "pasting") == "pasted"
    pasting.expect(b"\x1b[200~touch a\ntouch b\x1b[201~")
    assert "would run each line" in home.fails(3, "notes", "send", "plan.MD", 5, "plain")
    assert plain.received() == b""
    home.run("key", home.shell("sh"), "escape")
    assert "was Esc" in home.fails(3, "notes", "send", "plan.MD", 5, "sh")
    assert "7 blocks" in home.fails(1, "notes", "send", "plan.MD", 8, "coder")


@pytest.mark.long
def test_a_text_that_cannot_be_saved_is_kept_in_a_file(home):
    (home.folder / "docs").touch()
    with home.connect() as raw:
        assert "A copy of your text" in str(raw.call("note-save", file="docs/PLAN.md", text="An hour's work"))
    assert [path.read_text() for path in home.state.glob("unsaved-notes/*")] == ["An hour's work"]


@pytest.mark.parametrize("link", [".PLAN.md.new", "PLAN (mine).md"])
def test_saving_follows_no_link_that_came_with_the_folder(home, link):
    (note := home.folder / "PLAN.md").write_text("theirs")
    (home.folder / link).symlink_to(outside := home.root / ".profile")
    version = files.read(note)[1] if link.endswith(".new") else "older"
    assert files.save(note, "mine", version).read_text() == "mine"
    assert not outside.exists()
