import json
import shutil

import pytest
import trio

from tests.support import fakes, patches
from tests.support.git_repo import APP
from tests.support.waiting import until, until_equal
from zerotui.errors import RefusedError, UsageError
from zerotui.features.worktrees import lifecycle
from zerotui.git.checkouts import OverlapFinder, checkouts_of, read_changes
from zerotui.git.commands import Git


def add(repo, branch, start=None):
    made = trio.run(lifecycle.add, Git(str(repo.folder), repo.env), branch, start, "../{repo}.worktrees")
    return repo.at(made.folder)


def remove(repo, branch, *, keep_branch=False, force=False):
    async def work():
        checkouts = await checkouts_of(git := Git(str(repo.folder), repo.env))
        found = lifecycle.find(checkouts, branch, "")
        return await lifecycle.remove(git, found, checkouts, keep_branch=keep_branch, force=force)

    return trio.run(work)["branch_deleted"]


def overlaps(repo):
    async def work():
        checkouts = await checkouts_of(git := Git(str(repo.folder), repo.env))
        for checkout in checkouts:
            await read_changes(git, checkout)
        return await OverlapFinder().among(git, checkouts, checkouts[0])

    return {" ".join(sorted(one.label for one in each.pair)): each.files for each in trio.run(work)}


def next_overlap(raw):
    event = raw.next_event("overlap-found")
    return sorted(event["branches"]), event["files"]


def test_removal_loses_no_work(repo):
    tree = add(repo, "feat/한글")
    repo.git("config", "status.showUntrackedFiles", "no")
    tree.write({"new dir/draft.txt": "words"})
    with pytest.raises(RefusedError, match="uncommitted changes in new dir/draft"):
        remove(repo, "feat/한글", keep_branch=True)
    tree.commit({})
    repo.git("update-ref", "refs/remotes/origin/feat/한글", "feat/한글")
    with pytest.raises(RefusedError, match="1 unmerged commit"):
        remove(repo, "feat/한글")
    tree.git("checkout", "--detach")
    tree.commit({"more": ""})
    with pytest.raises(RefusedError, match="put them on a branch"):
        remove(repo, "feat-한글", keep_branch=True)
    tree.git("checkout", "feat/한글")
    assert not remove(repo, "feat/한글", keep_branch=True)
    assert not tree.folder.parent.exists()
    assert (add(repo, "feat/한글").folder / "new dir/draft.txt").read_text() == "words"
    with pytest.raises(RefusedError, match="the repository itself"):
        remove(repo, "main", force=True)


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_merged_work_goes_with_its_branch(repo, how):
    add(repo, "fix").commit({"app.py": "fixed\n"})
    repo.commit({"other": ""})
    repo.git("merge", how, "--no-commit", "fix")
    repo.commit({})
    assert overlaps(repo) == {}
    repo.commit({"app.py": "changed again\n"})
    assert remove(repo, "fix")
    assert repo.branches() == ["main"]
    assert "fix" not in repo.git("config", "--list", "--local")


def test_a_refusal_names_all_that_would_be_lost(repo):
    tree = add(repo, "outer")
    tree.commit({".gitignore": "nested\n"})
    tree.git("worktree", "add", "-b", "inner", "nested/inner", "main")
    tree.git("-c", "sequence.editor=echo break >>", "rebase", "-i", "main")
    tree.write({"draft": ""})
    losses = "changes in draft; an unfinished rebase; the worktree inner inside it"
    with pytest.raises(RefusedError, match=losses):
        remove(repo, "outer")


def test_a_bare_repositorys_worktrees_overlap_and_are_removed(home, repo):
    repo.git("clone", "--bare", ".", "../bare.git")
    bare = repo.at(home.root / "bare.git")
    assert Git.around(str(bare.folder), repo.env).folder == str(bare.folder)
    for name in "ab":
        add(bare, name).commit({"app.py": name})
    assert overlaps(bare) == {"a b": ["app.py"]}
    assert remove(bare, "a", force=True)


def test_a_branch_that_was_not_made_here_stays(repo):
    repo.git("branch", "develop")
    shutil.rmtree(add(repo, "develop").folder)
    assert not remove(repo, "DEVELOP")
    assert repo.branches() == ["develop", "main"]


def test_a_name_that_no_branch_can_have_is_refused(repo):
    for name in ("two words", "--force", "a..b", "", "@", "a/.b", "a.lock"):
        with pytest.raises(UsageError, match="cannot be a branch's name"):
            add(repo, name)


def test_an_overlap_is_what_both_have_changed_themselves(repo):
    early = add(repo, "early")
    repo.commit({"src/util.py": "x = 2\n"})
    late = add(repo, "late")
    early.commit({"src/util.py": "x = 3\n", "app.py": APP + "early\n"})
    add(repo, "stacked", "early")
    # `late` has main's change, and `stacked` has `early`'s. Neither made them.
    assert overlaps(repo) == {"early main": ["src/util.py"], "main stacked": ["src/util.py"]}
    late.git("mv", "app.py", "moved.py")
    assert overlaps(repo)["early late"] == ["app.py"]


@pytest.mark.long
def test_one_command_starts_an_agent_in_a_worktree(home, repo):
    agent = fakes.define(home)
    made = home.json("worktree", "add", "fix-login", "--prompt", "say hello", cwd=repo.folder / "src")
    assert made["folder"] == str(home.root / "project.worktrees" / "fix-login")
    until_equal(agent.prompts, ["say hello"])
    assert agent.starts()[0]["folder"] == made["folder"]
    assert [each["name"] for each in home.json("workspace", "ls")] == ["project", "fix-login"]
    assert "already checked out" in home.fails(3, "worktree", "add", "fix-login")
    assert "was not found" in home.fails(1, "worktree", "add", "other", "--agent", "codex")
    assert "not in a git repository" in home.fails(1, "worktree", "ls", cwd=home.root)
    assert repo.branches() == ["fix-login", "main"]

    home.run("send", made["pane"], f"stall {home.root / 'gate'}", "--wait")
    assert "claude working in it" in home.fails(3, "worktree", "rm", "fix-login")
    repo.at(made["folder"]).commit({"app.py": "lost?"})
    said = home.run("worktree", "rm", "fix-login", "--force")
    assert home.json("ls") == []
    repo.git(*said.split("`")[1].split()[1:])
    assert repo.git("show", "fix-login:app.py") == "lost?"


@pytest.mark.long
@pytest.mark.parametrize("can_watch", [True, False])
def test_an_overlap_is_told_unasked_and_once(home, repo, can_watch):
    if not can_watch:
        home.inject(patches.limit_watched_folders, 1)
    first, second = (repo.at(home.run("worktree", "add", name, "--agent", "shell")) for name in "ab")
    with home.listen() as raw:
        for tree in (first, second):
            tree.write({"src/util.py": str(tree.folder), "debug.log": "ignored"})
        assert next_overlap(raw) == (["a", "b"], ["src/util.py"])
        first.commit({"new/deep/file": "a"})
        second.write({"new/deep/file": "b"})
        assert next_overlap(raw) == (["a", "b"], ["new/deep/file"])
    assert "a and b have both changed new/deep/file, src/util.py" in home.run("worktree", "ls")
    assert json.dumps(home.json("worktree", "ls")[0]["overlaps"]) == "[]"


@pytest.mark.long
def test_a_commit_in_the_middle_of_a_refresh_does_not_tell_an_overlap_again(home, repo):
    git, armed = shutil.which("git"), home.root / "armed"
    (shim := home.root / "bin" / "git").parent.mkdir()
    commit = f"rm {armed} 2>/dev/null && {git} -C {home.root}/project.worktrees/a commit -qam x"
    shim.write_text(f'#!/bin/sh\ncase "$*" in *"status --porcelain"*) {commit};; esac\nexec {git} "$@"\n')
    shim.chmod(0o700)
    home.env["PATH"] = f"{shim.parent}:{home.env['PATH']}"
    first, second = (repo.at(home.run("worktree", "add", name, "--agent", "shell")) for name in "ab")
    with home.listen() as raw:
        for tree in (first, second):
            tree.write({"app.py": str(tree.folder)})
        assert next_overlap(raw)[1] == ["app.py"]
        armed.touch()
        first.write({"app.py": "more"})
        until(lambda: not armed.exists())
        for tree in (first, second):
            tree.write({"later": str(tree.folder)})
        assert next_overlap(raw)[1] == ["later"]


def test_all_in_ai_mode_reaches_the_agents_of_every_worktree_and_no_others(home, repo):
    (home.root / "other").mkdir()
    home.shell("sh")
    agents = [fakes.start(home, "apart", pane=("--cwd", home.root / "other"))]
    for branch in "ab":
        folder = home.json("worktree", "add", branch)["folder"]
        agents.append(fakes.start(home, f"in-{branch}", pane=("--cwd", folder)))
    for pane in ("sh", "in-a"):
        home.run("focus", pane)
        home.run("bot", "@all say hello")
    assert [len(agent.prompts()) for agent in agents] == [0, 2, 2]


def test_a_worktree_that_was_moved_by_hand_says_how_to_repair_it_and_stops_no_other_status(
    home, repo, attach
):
    repo.git("worktree", "add", "../before")
    (home.root / "before").rename(moved := home.root / "after")
    assert "git worktree repair" in home.fails(1, "review", cwd=moved)
    home.run("workspace", "add", moved)
    home.run("workspace", "add", ".")
    attach().see("  main")
    repo.at(moved).git("worktree", "repair")
    assert home.run("review", cwd=moved) == "0 files changed since main"
