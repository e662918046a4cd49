"""Removing a worktree destroys nothing that git cannot bring back."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.features.worktrees.test_worktrees import add, remove
from tests.support import fakes
from tests.support.waiting import until
from zerotui.errors import RefusedError, ZerotuiError


@pytest.fixture
def tree(repo):
    repo.commit({".gitignore": "*.log\n.env\nvendor/\nnode_modules/\n.venv/\n"})
    return add(repo, "fix")


def kept(repo, name="fix"):
    return repo.folder / ".git/zerotui-trash" / name / "files"


def make_repository(folder):
    folder.write({"work": "only here"})
    folder.git("init")
    folder.commit({})
    return folder


@pytest.mark.long
def test_ignored_files_and_clones_outlast_their_worktree_and_come_back(home, repo, tree):
    tree.write({".env": "TOKEN=1", "src/debug.log": "old", "node_modules/a/index.js": ""})
    clone = make_repository(tree.at(tree.folder / "vendor/lib"))
    home.run("review", "comment", "--in", tree.folder, "app.py:1", "Never sent")
    said = home.run("worktree", "rm", "fix")
    assert not tree.folder.exists()
    assert [path.read_text() for path in home.root.rglob(".env")] == ["TOKEN=1"]
    assert "zerotui worktree restore fix" in said
    (entry,) = home.json("worktree", "trash")
    assert entry["paths"] == [".env", "node_modules", "src/debug.log", "vendor"]
    assert "Never sent" in Path(entry["folder"], "comments.txt").read_text()

    assert "Add it again" in home.fails(1, "worktree", "restore", "fix")
    add(repo, "fix").write({"src/debug.log": "new"})
    assert "src/debug.log" in home.fails(3, "worktree", "restore", "fix")
    assert [(tree.folder / name).read_text() for name in (".env", "src/debug.log")] == ["TOKEN=1", "new"]
    assert clone.git("show", "HEAD:work") == "only here"
    home.run("worktree", "restore", "fix", "--to", "../apart")
    assert (home.root / "apart/src/debug.log").read_text() == "old"
    home.run("worktree", "purge", "fix")
    assert home.run("worktree", "trash") == "The trash is empty."


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_was_told_to_overlook_is_refused(repo, tree, mark):
    tree.git("update-index", mark, "app.py", "src/util.py")
    tree.write({"src/util.py": "x = 2\n"})
    with pytest.raises(RefusedError, match=r"hides in src/util\.py\."):
        remove(repo, "fix")
    tree.write({"src/util.py": "x = 1\n"})
    assert remove(repo, "fix")


def test_a_sparse_checkout_goes_without_force_and_leaves_no_trash(repo, tree):
    tree.git("sparse-checkout", "set", "--sparse-index", "docs")
    assert not (tree.folder / "src").exists()
    assert remove(repo, "fix")
    assert not kept(repo).parent.exists()


def test_what_git_never_lists_is_kept(repo, tree):
    tree.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    tree.git("commit", "-m", "a submodule that is not checked out")
    tree.write({"lib/notes": "mine"})
    inner = tree.at(tree.folder / "src")
    inner.git("init")
    inner.commit({})
    remove(repo, "fix", keep_branch=True)
    assert (kept(repo) / "lib/notes").read_text() == "mine"
    assert repo.at(kept(repo) / "src").git("show", "HEAD:util.py") == "x = 1"


def test_commits_left_on_a_detached_head_outlast_garbage_collection(repo, tree):
    tree.git("checkout", "--detach")
    tree.commit({"idea": "try this"})
    commit = tree.git("rev-parse", "HEAD")
    tree.git("checkout", "fix")
    assert remove(repo, "fix")
    repo.git("gc", "--prune=now")
    assert repo.git("show", f"{commit}:idea") == "try this"


def test_an_unfinished_revert_is_refused_even_if_the_folder_is_missing(home, repo, tree):
    tree.git("revert", "--no-commit", "HEAD")
    tree.folder.rename(home.root / "unplugged")
    with pytest.raises(RefusedError, match="an unfinished revert"):
        remove(repo, "fix")


def test_a_clone_that_was_committed_as_a_submodule_is_refused_and_kept_by_force(repo, tree):
    make_repository(tree.at(tree.folder / "lib"))
    tree.commit({".env": "TOKEN=1"})
    with pytest.raises(RefusedError, match="submodules"):
        remove(repo, "fix", keep_branch=True)
    remove(repo, "fix", force=True)
    assert sorted(path.name for path in kept(repo).iterdir()) == [".env", "lib"]


def test_the_worktree_stays_whole_if_the_trash_or_git_fails(home, repo, tree):
    tree.write({".env": "TOKEN=1"})
    (obstacle := repo.folder / ".git/zerotui-trash").touch()
    with pytest.raises(ZerotuiError, match="The worktree stays"):
        remove(repo, "fix")
    obstacle.unlink()
    (shim := home.root / "git").write_text(
        f'#!/bin/sh\ncase "$*" in *"worktree remove"*) exit 9;; esac\nexec {shutil.which("git")} "$@"\n'
    )
    shim.chmod(0o700)
    home.env["PATH"] = f"{home.root}:{home.env['PATH']}"
    with pytest.raises(ZerotuiError, match="status 9"):
        remove(repo, "fix")
    assert ((tree.folder / ".env").read_text(), list(obstacle.iterdir())) == ("TOKEN=1", [])


def test_only_packages_and_caches_leave_the_trash_by_themselves(repo, tree):
    tree.write({".env": "", "node_modules/a/index.js": "", ".venv/pyvenv.cfg": "", ".venv/bin/python": ""})
    make_repository(tree.at(tree.folder / "src/node_modules/patched"))
    remove(repo, "fix")
    remove(repo, add(repo, "soon").folder.name)
    assert (kept(repo) / "node_modules").exists()
    about = kept(repo).with_name("about.json")
    about.write_text(json.dumps(json.loads(about.read_text()) | {"removed": 0}))
    remove(repo, add(repo, "later").folder.name)
    assert sorted(path.name for path in kept(repo).iterdir()) == [".env", "src"]
    assert (kept(repo) / "src/node_modules/patched/work").exists()


def test_a_trash_that_came_with_the_repository_leads_to_no_other_files(home, repo, tree):
    (outside := home.root / "node_modules").mkdir()
    for name, path in {"up": "../../../../../node_modules", "absolute": str(outside)}.items():
        kept(repo, name).mkdir(parents=True)
        about = {"worktree": "/", "removed": 0, "paths": [path], "commits": []}
        kept(repo, name).with_name("about.json").write_text(json.dumps(about))
    assert remove(repo, "fix")
    assert outside.exists()


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who holds a pipe")
def test_a_scripts_own_pipeline_is_no_job_and_its_background_job_is(home, repo):
    folder = home.json("worktree", "add", "fix", "--agent", "shell")["folder"]
    remove = f"{home.executable} worktree rm fix 2>&1 | cat | cat"
    script = f"sleep 600 & {remove}; kill $!; wait; {remove}"
    said = subprocess.check_output(["sh", "-c", script], cwd=folder, env=home.env, text=True)
    assert "sleep (process" in said
    assert "cat (process" not in said
    assert not Path(folder).exists()


@pytest.mark.long
def test_a_running_job_is_refused_and_an_idle_shell_is_not(home, repo):
    made = home.json("worktree", "add", "fix", "--agent", "shell")
    home.wait(pane := made["pane"], r"^\$ $")
    home.run("send", pane, "cd /; sleep 600 & echo started $((1 + 1))")
    home.wait(pane, "started 2")
    assert "sleep (process" in home.fails(3, "worktree", "rm", "fix")
    home.run("send", pane, "kill %1; wait; echo ended $((1 + 1))")
    home.wait(pane, "ended 2")

    with subprocess.Popen(["sleep", "600"], cwd=Path(made["folder"], "src"), env=home.env) as elsewhere:
        try:
            assert f"(process {elsewhere.pid})" in home.fails(3, "worktree", "rm", "fix")
        finally:
            elsewhere.kill()
    home.run("send", pane, f"cd {made['folder']}; {home.executable} worktree rm fix | cat")
    until(lambda: home.json("ls") == [])
    assert not Path(made["folder"]).exists()


@pytest.mark.long
def test_a_command_pane_and_an_idle_agents_background_job_are_refused(home, repo):
    fakes.install_as_claude(home)
    folder = home.run("worktree", "add", "fix", "--", "sleep", "600")
    assert "sleep (process" in home.fails(3, "worktree", "rm", "fix")
    home.run("close", home.json("ls")[0]["id"])
    agent, gate = fakes.start(home, "coder", pane=("--cwd", folder)), home.root / "gate"
    agent.sh(f"setsid -f sh -c 'until test -e {gate}; do sleep 0.1; done' > /dev/null 2>&1")
    try:
        assert "sh (process" in home.fails(3, "worktree", "rm", "fix")
    finally:
        gate.touch()
    until(lambda: home.attempt("worktree", "rm", "fix").returncode == 0)
    assert home.json("ls") == []
