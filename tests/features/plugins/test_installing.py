"""Manifests, folders, archives and GitHub: a plugin is installed whole, or nothing changes."""

import json
import os
import stat
import struct
import time
import warnings
import zipfile
from pathlib import Path

import pytest
import trio

from tests.support.endpoint import answers, serving
from tests.support.plugins import GitHub, files_of, listed, read, write
from zerotui.errors import ZerotuiError
from zerotui.features.plugins import github_source, install_sources, manifest
from zerotui.features.plugins.staging_folder import StagingFolder
from zerotui.features.plugins.store import FILES, PluginStore
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import Progress

HELLO = files_of()
URL = "https://github.com/me/things/tree/main/plugins/hello"


def staged(folder: Path, source: object, **environment: str) -> dict[str, str]:
    stage = StagingFolder(folder / "stage")
    trio.run(install_sources.stage_plugin, stage, str(source), Caller(str(folder), environment), Progress())
    install_sources.check(stage)
    return read(stage.folder)


def zipped(folder: Path, *members: tuple, method: int = zipfile.ZIP_DEFLATED) -> Path:
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(folder / "p.zip", "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return folder / "p.zip"


def link(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.fixture
def hub():
    hub = GitHub()
    with serving(hub.handler) as url:
        hub.env = {"ZEROTUI_GITHUB_API": f"{url}/api", "ZEROTUI_GITHUB_RAW": f"{url}/raw"}
        hub.plugin = HELLO | {"a/b/c #1.js": "c", "a/d.js": "d", "한글/e.css": "e"}
        hub.files = {"README.md": "x"} | {f"plugins/hello/{name}": text for name, text in hub.plugin.items()}
        yield hub


# Manifests


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_is_read_as_people_save_it(tmp_path, encoding):
    text = '// mine\r\n{"Id": "a-1", /* x */ "name": " 노트\\u001b ",\r\n'
    text += '"version": 1.10, "icon": null, "x": [],}'
    (path := tmp_path / "m").write_bytes(text.encode(encoding))
    assert list(manifest.read(path).values()) == ["a-1", "노트", "index.html", "1.10", "", ""]


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        *(({"id": bad}, "lowercase letters") for bad in ("", "-a", "A", "../a", "a" * 64, "a b")),
        *(({"entry": bad}, "Name an .html") for bad in ("../a.html", "/a.html", "a\\b.html", "a.js")),
        ({"name": " "}, 'no "name"'),
        ({"name": ["x"]}, "must be a text"),
        ({"ID": "other"}, "twice"),
        ({"entry": "gone.html"}, "gone.html, is missing"),
        ({"description": "x" * 70_000}, "64 KB"),
    ],
)
def test_a_bad_manifest_is_explained(tmp_path, fields, complaint):
    text = json.dumps({"id": "a", "name": "A"} | fields)
    with pytest.raises(ZerotuiError, match=complaint):
        staged(tmp_path, write(tmp_path / "p", HELLO | {"manifest.json": text}))


# Archives and folders


@pytest.mark.parametrize("top", ["", "./", "hello-1.0/", "hello\\"])
def test_an_archive_is_unwrapped_and_its_litter_left_out(tmp_path, top):
    files = HELLO | {"js/앱.js": "1"}
    members = [(top + name, text) for name, text in files.items()]
    litter = ("__MACOSX/._x", "x"), (f"{top}.git/config", "x"), (f"{top}js/", "")
    assert staged(tmp_path, zipped(tmp_path, *members, *litter)) == files


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        *(([(name, "x")], "no path inside") for name in ("../out", "a/../../out", "..\\out", "/out")),
        *(([(name, "x")], "not a valid file name") for name in ("C:/out", "a:b", "nul.txt", "a.", "\x1b[2J")),
        ([(link("out"), "..")], "is a link"),
        ([("index.html", "again")], "the same place"),
        ([("INDEX.html", "x")], "the same place"),
        ([("é", "x"), ("e\u0301", "x")], "the same place"),
        ([("a/x", "x"), ("A/y", "x")], "the same place"),
        ([("index.html/x", "x")], "the same place"),
        ([("a/x", "x"), ("a", "x")], "the same place"),
        ([("a/" * 20 + "x", "x")], "folders deep"),
        ([(f"f{n}", "") for n in range(2000)], "2,000 files"),
    ],
)
def test_a_bad_archive_is_refused_before_anything_is_written(tmp_path, members, complaint):
    with pytest.raises(ZerotuiError, match=complaint) as caught:
        staged(tmp_path, zipped(tmp_path, *HELLO.items(), *members))
    assert "\x1b" not in str(caught.value)
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["p.zip", "stage"]


@pytest.mark.parametrize(
    ("offset", "value", "complaint"),
    [
        (24, 26 << 20, "larger than 25 MB"),
        (24, 24 << 20, "200 MB in all"),
        (24, 10, "damaged"),  # a bomb that understates its size
        (16, 0, "damaged"),  # its checksum
        (8, 0x80001, "password"),
        (8, 0xC0000, "Deflate"),
    ],
)
def test_an_archives_own_claims_are_checked(tmp_path, offset, value, complaint):
    path = zipped(tmp_path, *HELLO.items(), *((f"big{n}", bytes(200_000)) for n in range(9)))
    first, *records = path.read_bytes().split(mark := b"PK\1\2")
    changed = (mark + each[: offset - 4] + struct.pack("<I", value) + each[offset:] for each in records)
    path.write_bytes(first + b"".join(changed))
    with pytest.raises(ZerotuiError, match=complaint):
        staged(tmp_path, path)
    assert sum(each.stat().st_size for each in (tmp_path / "stage").iterdir()) < 100


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda at: write(at, {"p.zip": "<html>"}) / "p.zip", "no zip file"),
        (lambda at: write(at, {"cut": zipped(at, *HELLO.items()).read_bytes()[:-30]}) / "cut", "damaged"),
        (lambda at: zipped(at), "no manifest.json"),
        (lambda at: zipped(at, *((f"../{n}", text) for n, text in HELLO.items())), "no path inside"),
        (lambda at: write(at / "p", {"index.html": ""}), "no manifest.json"),
        (lambda at: (write(at / "p", HELLO) / "out").symlink_to(at) or at / "p", "is a link"),
        (lambda at: os.mkfifo(write(at / "p", HELLO) / "pipe") or at / "p", "a special file"),
        (lambda at: "nothing", "no folder or zip file"),
        (lambda at: write(at, HELLO) and "", "source is empty"),
    ],
)
def test_what_is_no_plugin_is_explained(tmp_path, make, complaint):
    with pytest.raises(ZerotuiError, match=complaint):
        staged(tmp_path, make(tmp_path))


# GitHub


def test_an_address_has_one_spelling():
    spellings = f"{URL}/", f"{URL}?tab=x#y", "github.com/Me/Things.git/blob/main/plugins/hello/manifest.json"
    assert {github_source.parse(each).url for each in spellings} == {URL}
    for other in (
        "https://github.com.example/me/things",
        "github.com/me",
        "github.com/me/..",
        f"{URL}/%2e%2e",
    ):
        with pytest.raises(ZerotuiError, match="A plugin's address is like"):
            github_source.parse(other)


@pytest.mark.parametrize(("branch", "most", "listings"), [("main", 100, 3), ("feature/a/b", 4, 7)])
def test_a_folder_comes_whole_even_if_its_listing_is_truncated(tmp_path, hub, branch, most, listings):
    hub.branch, hub.most = branch, most
    assert staged(tmp_path, URL.replace("main", branch), **hub.env, GITHUB_TOKEN="secret\n") == hub.plugin
    assert sum("/trees/" in path for path, _ in hub.requests) == listings
    assert {key for _, key in hub.requests} == {"Bearer secret"}


def test_a_renamed_repository_may_itself_be_the_plugin(tmp_path, hub):
    hub.files = HELLO
    hub.faults["/old/"] = lambda handler: answers(301, "", Location=handler.path.replace("old", "things"))(
        handler
    )
    assert staged(tmp_path, "https://github.com/me/old", **hub.env) == HELLO


@pytest.mark.parametrize(
    ("url", "changes", "complaint"),
    [
        (URL.replace("things", "private"), {}, "no repository or branch .* GITHUB_TOKEN"),
        (URL.replace("main", "gone"), {}, "no repository or branch"),
        (URL.replace("hello", "bye"), {}, "no folder 'bye'"),
        (URL.removesuffix("/hello"), {}, "has no manifest.json"),
        (URL, {"most": 3}, "cannot list so large a folder"),
        (URL, {"modes": {"plugins/hello/a/d.js": "120000"}}, "is a link"),
        (URL, {"modes": {"plugins/hello/a/d.js": "160000"}}, "is a submodule"),
        (URL, {"faults": {"d.js": answers(200, "D")}}, "arrived damaged"),
        (URL, {"faults": {"d.js": answers(200, "d" * 10_000)}}, "arrived damaged"),
        (URL, {"faults": {"d.js": answers(500, "")}}, "answered 500"),
        (URL, {"faults": {"d.js": lambda handler: None}}, "Cannot reach"),
        (URL, {"faults": {"trees": answers(200, "<html>")}}, "did not answer as GitHub does"),
        (URL, {"faults": {"commits": answers(401, "")}}, "Check GITHUB_TOKEN"),
        (URL, {"faults": {"trees": answers(429, "", Retry_After=30)}}, "rate limit.* in 30"),
    ],
)
def test_githubs_failures_are_explained(tmp_path, hub, url, changes, complaint):
    vars(hub).update(changes)
    with pytest.raises(ZerotuiError, match=complaint):
        staged(tmp_path, url, **hub.env)


# The store


def test_a_crash_in_the_middle_of_an_update_leaves_the_old_plugin(tmp_path):
    store = PluginStore(tmp_path)
    found = manifest.read(write((draft := store.new_draft()) / FILES, HELLO) / "manifest.json")
    plugin = store.put(draft, found, "here", replaces=False, keeps_data=False)
    write(store.new_draft() / FILES, {"half": ""})
    (tmp_path / "hello").rename(tmp_path / ".outgoing-hello")
    store.recover()
    assert (store.get("HELLO"), read(store.files_of(plugin))) == (plugin, HELLO)
    assert sorted(os.listdir(tmp_path)) == ["hello", "origins.json"]


@pytest.mark.long
def test_a_failed_update_changes_nothing(home, hub):
    home.env |= hub.env
    assert "No plugin is installed" in home.run("plugin", "ls")
    assert home.run("plugin", "install", URL).startswith("Installed hello. Open it")
    before = read(home.state / "plugins")
    hub.files["plugins/hello/manifest.json"] = files_of(version="2")["manifest.json"]
    spent = {"X_RateLimit_Remaining": 0, "X_RateLimit_Reset": int(time.time()) + 630}
    hub.faults["e.css"] = answers(403, "", **spent)
    assert "rate limit is used up. Try again in 10" in home.fails(1, "plugin", "update", "hello")
    assert "--replace" in home.fails(3, "plugin", "install", zipped(home.root, *HELLO.items()))
    bad = zipped(home.root, *HELLO.items(), ("../x", ""))
    assert "no path inside" in home.fails(1, "plugin", "install", bad, "--replace")
    assert read(home.state / "plugins") == before
    assert sorted(os.listdir(home.state / "plugins")) == ["hello", "origins.json"]

    hub.faults.clear()
    assert home.run("plugin", "update", "hello").startswith("Updated hello 2.")
    (home.state / "plugins/hello/plugin.json").write_text("{")
    assert listed(home)["state"] == "damaged"
    assert "Install it again" in home.fails(1, "plugin", "open", "hello")
    assert "hello" in home.fails(2, "plugin", "rm", "helo")
    home.run("plugin", "rm", "hello")
    assert os.listdir(home.state / "plugins") == ["origins.json"]


@pytest.mark.long
def test_a_folder_cannot_pose_as_the_plugin_that_ships(home):
    write(home.folder / "voice-note", files_of("voice-note"))
    assert home.json("plugin", "install", "voice-note")["source"] == "example:voice-note"
    own = home.json("plugin", "install", "./voice-note", "--replace")
    assert own["source"] == str(home.folder / "voice-note")
