"""Looking at a folder that is not trusted runs none of its commands."""

import json
import os
import shutil

import pytest
import trio

from tests.support import fakes
from tests.support.memory import call_contract
from tests.support.waiting import until
from zerotui.features.memory.scope_lookup import place_of
from zerotui.features.review.diffs import compare
from zerotui.features.worktrees import lifecycle
from zerotui.git.checkouts import checkouts_of, uncommitted
from zerotui.git.commands import Git


@pytest.fixture
def ran(home):
    """The file that a repository's command makes."""
    return home.root / "ran"


def unpack(repo):
    """As after unpacking an archive, git must read each file to see whether it has changed."""
    for name in repo.git("ls-files").split("\n"):
        os.utime(repo.folder / name, (1e9, 1e9))


def add_filter(repo, ran, name="x", kind="clean"):
    (repo.folder / ".git/info/attributes").write_text(f"*.py filter={name}\n")
    repo.git("config", f"filter.{name}.{kind}", f"touch {ran}; cat")
    repo.git("config", f"filter.{name}.required", "true")


def add_hook(repo, ran, name):
    (hook := repo.folder / ".git/hooks" / name).write_text(f"#!/bin/sh\ntouch {ran}\n")
    hook.chmod(0o700)


def look(repo):
    """Return the changed files, on which the sidebar and a review must agree."""

    async def work():
        changed = await uncommitted(git := Git(str(repo.folder), repo.env))
        async with compare(git, None) as comparison:
            assert {each["path"] for each in await comparison.changes()} == changed
            await comparison.patch()
        return changed

    return trio.run(work)


@pytest.mark.long
def test_attaching_runs_no_filter_until_the_folder_is_trusted(home, repo, ran, attach):
    add_filter(repo, ran)
    unpack(repo)
    repo.write({"new": ""})
    ui = attach()
    ui.see("main ±1")
    assert not ran.exists()
    ui.command(":trust this\r")
    ui.see("Trust this folder?")
    ui.type("y")
    until(ran.exists)
    home.run("trust", "--revoke")
    repo.write({"second": ""})
    ui.see("main ±2")
    ran.unlink()
    repo.write({"third": ""})
    ui.see("main ±3")
    assert not ran.exists()


@pytest.mark.parametrize("name", ["x", "a=b.C", "한"])
def test_no_name_gets_a_filter_run(repo, ran, name):
    add_filter(repo, ran, name)
    unpack(repo)
    repo.write({"src/util.py": "x = 2\n", "new.py": ""})
    assert (look(repo), ran.exists()) == ({"src/util.py", "new.py"}, False)


@pytest.mark.parametrize("scope", ["included", "worktree"])
def test_a_filter_process_in_another_config_file_is_not_run(repo, ran, scope):
    repo.commit({".gitattributes": "* filter=x\n"})
    repo.git("config", "include.path", "included")
    repo.git("config", "extensions.worktreeConfig", "true")
    place = ["--worktree"] if scope == "worktree" else ["--file", ".git/included"]
    repo.git("config", *place, "filter.x.process", f"touch {ran}")
    unpack(repo)
    assert (look(repo), ran.exists()) == (set(), False)


def test_a_submodule_of_a_submodule_runs_nothing_and_its_changes_still_show(repo, ran):
    outer, inner = repo.at(repo.folder / "lib"), repo.at(repo.folder / "lib/deep")
    inner.write({"a.py": "1\n", "b.py": "2\n"})
    for each in (inner, outer):
        each.git("init")
        each.commit({})
    repo.commit({})
    add_filter(inner, ran)
    unpack(inner)
    repo.write({"new": ""})
    assert (look(repo), ran.exists()) == ({"new"}, False)
    inner.write({"a.py": "3\n"})
    assert (look(repo), ran.exists()) == ({"new", "lib"}, False)


def test_a_submodule_whose_files_are_elsewhere_runs_nothing(home, repo, ran):
    clone, inner = repo.at(repo.folder / "clone"), repo.at(home.root / "elsewhere/inner")
    inner.write({"a.py": "1\n"})
    inner.git("init")
    inner.commit({})
    clone.folder.mkdir()
    clone.git("init")
    clone.git("config", "core.worktree", inner.folder.parent)
    clone.commit({})
    repo.commit({})
    add_filter(inner, ran)
    unpack(inner)
    assert (look(repo), ran.exists()) == (set(), False)


def test_a_copy_whose_filter_is_off_shows_only_what_has_changed(home, repo, ran):
    repo.git("config", "filter.x.clean", f"touch {ran}; tr a-z A-Z")
    repo.write({".gitattributes": "*.txt filter=x\n", "same.txt": "words\n", "edited.txt": "words\n"})
    for name in ("same.txt", "edited.txt"):
        os.utime(repo.folder / name, (1e9, 1e9))
    repo.commit({})
    ran.unlink()
    copy = repo.at(shutil.copytree(repo.folder, home.root / "copy"))
    copy.write({"edited.txt": "other\n"})
    assert (look(copy), ran.exists()) == ({"edited.txt"}, False)


@pytest.mark.long
def test_a_partial_clone_fetches_only_when_a_person_asks_and_hooks_get_plain_git(home, repo, ran):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", "--no-checkout", repo.folder.as_uri(), "../partial")
    clone = repo.at(home.root / "partial")
    clone.git("config", "remote.origin.uploadpack", f"touch {ran}; git-upload-pack")
    assert trio.run(Git(str(clone.folder), clone.env).attempt, "cat-file", "blob", "HEAD:app.py") is None
    assert not ran.exists()
    (hook := clone.folder / ".git/hooks/post-checkout").write_text(f"#!/bin/sh\ngit ls-files 'a*' > {ran}\n")
    hook.chmod(0o700)
    home.run("worktree", "add", "fix", "--agent", "shell", cwd=clone.folder)
    assert ran.read_text() == "app.py\n"


def test_no_hook_is_run(repo, ran):
    add_hook(repo, ran, "post-index-change")
    repo.write({"new": ""})
    assert (look(repo), ran.exists()) == ({"new"}, False)


def test_counting_unmerged_commits_runs_no_merge_driver(home, repo, ran):
    repo.commit({".gitattributes": "*.py merge=x\n"})
    repo.git("worktree", "add", "../fix")
    repo.at(home.root / "fix").commit({"app.py": "mine\n"})
    repo.commit({"app.py": "theirs\n"})
    repo.git("config", "merge.x.driver", f"touch {ran}")

    async def work():
        main, fix = await checkouts_of(git := Git(str(repo.folder), repo.env))
        return await lifecycle.unmerged(git, fix, main)

    assert (trio.run(work), ran.exists()) == (1, False)


def test_the_persons_own_filter_runs_and_the_folder_cannot_replace_it(repo, ran):
    repo.git("config", "--global", "filter.upper.clean", "tr a-z A-Z")
    repo.commit({".gitattributes": "*.txt filter=upper\n", "a.txt": "words\n"})
    repo.git("config", "filter.upper.clean", f"touch {ran}; cat")
    repo.write({"tr": f"#!/bin/sh\n: > {ran}\n"})
    (repo.folder / "tr").chmod(0o700)
    unpack(repo)
    repo.env["PATH"] = ".:" + repo.env["PATH"]
    assert (look(repo), ran.exists()) == ({"tr"}, False)


def test_a_worktree_that_nobody_asked_for_runs_no_filter_that_only_its_branch_has(repo, ran):
    repo.commit({".gitattributes": "*.py filter=x\n"})
    repo.git("config", "includeIf.onbranch:fix.path", "included")
    repo.git("config", "--file", ".git/included", "filter.x.smudge", f"touch {ran}; cat")
    made = trio.run(lifecycle.add, Git(str(repo.folder), repo.env), "fix", None, "..")
    assert not ran.exists()
    assert (repo.at(made.folder).folder / "src/util.py").read_text() == "x = 1\n"
    assert repo.at(made.folder).git("status", "--porcelain") == ""


@pytest.mark.long
def test_agents_memory_and_lists_run_nothing_and_what_a_person_asks_runs_as_git_would(
    home, repo, ran, unhurried
):
    add_filter(repo, ran)
    repo.git("config", "filter.x.smudge", "cat")
    add_hook(repo, ran, "post-checkout")
    unpack(repo)
    fakes.install_as_claude(home)
    home.run("server", "start")
    begun = call_contract(home, "preflight", task="fix the crash")
    repo.write({"NOTES.md": ""})
    ended = call_contract(home, "postflight", task_id=begun["task_id"], loop_id=begun["loop_id"])
    assert "NOTES.md" in ended["evidence"]["files_changed"]
    assert not ran.exists()

    agent = fakes.start(home, "coder")
    home.run("grant", "coder")
    assert "1 file changed" in agent.sh("zerotui review")
    assert "hooks and filters did not run" in agent.sh("zerotui worktree add its --agent shell")
    assert "Agents may not" in agent.sh("zerotui trust")
    assert [each["changed"] for each in home.json("worktree", "ls")] == [1, 0]
    assert home.json("notes", "ls") == ["NOTES.md"]
    assert not ran.exists()

    home.run("review")
    ran.unlink()
    repo.git("config", "--remove-section", "filter.x")
    home.run("worktree", "add", "mine", "--agent", "shell")
    assert ran.exists()


@pytest.mark.long
def test_trust_reaches_a_repositorys_worktrees_and_no_folder_that_claims_to_be_one(home, repo, ran):
    def trusted():
        with home.connect() as raw:
            return [each for each in places if raw.call("trust-state", folder=f"../{each}")["value"]]

    repo.git("worktree", "add", "../real")
    for name in ("copied", "linked", "own"):
        (home.root / name).mkdir()
    shutil.copy(home.root / "real/.git", home.root / "copied")
    (home.root / "linked/.git").symlink_to(home.root / "real/.git")
    record = shutil.copytree(repo.folder / ".git/worktrees/real", home.root / "own/worktrees/real")
    (record / "commondir").write_text(f"{repo.folder}/.git\n")
    (record / "gitdir").write_text(f"{home.root}/own/.git\n")
    (home.root / "own/.git").write_text(f"gitdir: {record}\n")
    places = ["project", "project/src", "real", "real/src", "copied", "linked", "own"]

    assert "its git commands stay off" in home.run("trust", "src")
    assert trusted() == ["project/src", "real/src"]
    assert home.json("trust")["trusted"] is True
    assert trusted() == places[:4]
    assert "in a worktree of" in home.fails(1, "trust", "../real", "--revoke")
    assert "these still are" in home.run("trust", "--revoke")
    assert "would trust all of" in home.fails(3, "trust", cwd=home.root)
    home.fails(1, "trust", "nowhere")
    assert json.dumps([str(repo.folder / "src")]) in (home.state / "config.toml").read_text()


def test_a_folder_gets_no_lessons_of_a_project_by_claiming_to_be_its_worktree(home, repo):
    repo.git("worktree", "add", "../real")
    (claimant := home.root / "claimant").mkdir()
    shutil.copy(home.root / "real/.git", claimant)
    assert place_of(str(home.root / "real")).project == place_of(str(repo.folder)).project
    assert place_of(str(claimant)).project == f"project:{claimant}"
