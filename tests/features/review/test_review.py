import os
import subprocess

import pytest
import trio

from tests.support import fakes
from tests.support.git_repo import APP
from tests.support.waiting import until
from zerotui.features.review.comments import ReviewComment, follow_edits, surroundings
from zerotui.features.review.diffs import compare
from zerotui.features.review.ui import diff_rows
from zerotui.git.commands import Git


def changes(repo, *paths):
    async def work():
        async with compare(Git(str(repo.folder), repo.env), None) as comparison:
            found = {
                c["path"]: (c["status"], c["old_path"], c["binary"], c["added"], c["removed"])
                for c in await comparison.changes()
            }
            return found, await comparison.patch(*paths)

    return trio.run(work)


def test_every_kind_of_change_shows_and_the_index_is_untouched(repo):
    repo.commit({"gone": "a\nb\n", "logo.png": b"\0\1"})
    for name, value in {"color.ui": "always", "diff.noprefix": "true", "diff.external": "false"}.items():
        repo.git("config", name, value)
    (repo.folder / "gone").unlink()
    (repo.folder / "app.py").rename(repo.folder / "src/main.py")
    odd = os.fsdecode(b"caf\xe9\t*\n.txt")
    repo.write(
        {"logo.png": b"\0\2", "새 파일": "one\ntwo", "src/util.py": "x = 2\n", odd: "1\n", "a.log": "no"}
    )
    repo.git("add", "src/util.py")
    repo.git("init", "inner")
    index = (repo.folder / ".git/index").read_bytes()
    found, patch = changes(repo, odd)
    assert found == {
        odd: ("untracked", None, False, 1, 0),
        "gone": ("deleted", None, False, 0, 2),
        "logo.png": ("modified", None, True, 0, 0),
        "src/main.py": ("renamed", "app.py", False, 0, 0),
        "src/util.py": ("modified", None, False, 1, 1),
        "새 파일": ("untracked", None, False, 2, 0),
    }
    assert [row[:3] for row in diff_rows.parse(patch)][1:] == [("+", 1, "1")]
    assert (repo.folder / ".git/index").read_bytes() == index


def test_conflicts_and_files_outside_a_sparse_checkout_show(repo):
    repo.git("switch", "-c", "other")
    repo.git("rm", "app.py")
    repo.commit({})
    repo.git("switch", "main")
    repo.commit({"app.py": "ours"})
    repo.git("sparse-checkout", "set", "src")
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("merge", "other")
    repo.write({"out/new": ""})
    assert {path: each[0] for path, each in changes(repo)[0].items()} == {
        "app.py": "conflicted",
        "out/new": "untracked",
    }


def test_a_comment_tells_its_line_from_others_that_read_the_same(tmp_path):
    lines = ["a", "}", "b", "}", "c"]
    comment = ReviewComment(
        folder=str(tmp_path), path="f", line=4, code="}", text="", around=surroundings(lines, 4)
    )
    (tmp_path / "f").write_text("\n".join(["x", "y", "z", *lines]))
    follow_edits([comment])
    assert (comment.line, comment.outdated) == (7, False)


def test_files_show_before_the_first_commit(home, repo):
    fresh = repo.at(home.root / "fresh")
    fresh.write({"a": "1\n"})
    fresh.git("init")
    assert changes(fresh)[0] == {"a": ("untracked", None, False, 1, 0)}


def test_lines_keep_their_numbers_and_stay_text(repo):
    repo.commit({"f": "-- a\nkeep\r\nold\n"})
    repo.write({"f": "keep\r\n++ b\n@@ -1 +1 @@\n\x1b[2J[b]x\x0c\u2028"})
    rows = diff_rows.parse(changes(repo, "f")[1])
    assert [row[:2] for row in rows[1:-1]] == [("-", 1), (" ", 1), ("-", 3), ("+", 2), ("+", 3), ("+", 4)]
    assert diff_rows.draw(rows, 6, 1, 0).plain == r"4 + \x1b[2J[b]x\x0c\u2028"
    assert rows[-1].text == "No newline at end of file"


@pytest.mark.long
def test_comments_outlive_a_crash_follow_their_lines_and_go_as_one(home, repo):
    agent = fakes.start(home, "coder")
    home.shell("sh")
    repo.write({"app.py": APP.replace("line 5\n", ""), "src/util.py": "x = 2\n"})
    home.run("review", "comment", "app.py:10", "Why?\nTell me.")
    home.run("review", "comment", "app.py:5", "Keep this", "--removed")
    home.run("review", "comment", "util.py:1", "-", stdin="너무 큼".encode(), cwd=repo.folder / "src")
    home.run("review", "rm", home.run("review", "comment", "app.py", "never mind"))
    assert "29 lines" in home.fails(1, "review", "comment", "app.py:30", "x")
    assert "no file" in home.fails(1, "review", "comment", "nope.py:1", "x")
    assert "is not in" in home.fails(2, "review", "comment", "../.bashrc:1", "x")
    home.crash()
    repo.write({"app.py": "new\nnew\n" + APP.replace("line 5\n", ""), "src/util.py": "x = 3\n"})
    assert "might run the comments" in home.fails(3, "review", "send", "sh")
    assert home.run("review", "send").startswith("3 comments")
    assert until(agent.prompts) == [
        f"Please address 3 review comments on the changes in {repo.folder}:\n\n"
        "1. app.py:5 (a removed line)\n   > line 5\n   Keep this\n\n"
        "2. app.py:12\n   > line 11\n   Why?\n   Tell me.\n\n"
        "3. src/util.py:1 (the line has changed since)\n   > x = 2\n   너무 큼"
    ]
    assert "no new comment" in home.fails(1, "review", "send")
    assert [each["sent"] for each in home.json("review")["comments"]] == [True] * 3


@pytest.mark.long
def test_a_worktree_shows_what_it_has_committed_too(home, repo):
    tree = repo.at(home.run("worktree", "add", "fix", "--agent", "shell"))
    tree.commit({"committed": "1\n"})
    tree.write({"draft": "1\n"})
    repo.commit({"theirs": ""})
    assert [each["path"] for each in home.json("review", "--in", "fix")["files"]] == ["committed", "draft"]
    assert [each["path"] for each in home.json("review", "--base", "HEAD", cwd=tree.folder)["files"]] == [
        "draft"
    ]
    assert "+++ b/draft" in home.run("review", "--patch", "--in", "fix")
    assert "no branch or commit" in home.fails(1, "review", "--base", "--output=x")
