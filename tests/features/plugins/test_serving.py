"""Origins, tokens and guards, against the real server and its worker."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support import patches
from tests.support.plugins import address, bridge, files_of, get, launch, listed, token_of, write
from tests.support.waiting import until, until_equal
from zerotui import __version__


def workers(home) -> list:
    return [each for each in home.processes() if each.cmdline()[-1:] == ["zerotui.features.plugins.worker"]]


@pytest.mark.long
def test_the_server_never_loads_the_web_server_and_the_rest_only_when_needed():
    probe = (
        "import sys; from zerotui.server import lifecycle, verb_catalog; print(*sys.modules); "
        "verb_catalog.every_verb(); "
        "print(*sys.modules); import zerotui.features.plugins.plugin_site; print(*sys.modules)"
    )
    at_start, for_verbs, when_open = subprocess.check_output(
        [sys.executable, "-c", probe], text=True
    ).splitlines()
    assert set(re.findall(r"features\.plugins\.(\w+)", at_start)) == {"feature"}
    assert not {"zerotui.features.plugins.bridge", "zerotui.features.plugins.install_sources"} & set(
        for_verbs.split()
    )
    assert not {"starlette", "uvicorn", "websockets"} & set(when_open.split())


@pytest.mark.long
def test_host_origin_and_token_guard_the_files_and_the_bridge(home):
    url, other = launch(home, files={"a.txt": "inside"}), launch(home, "other")
    port, token, foreign = urlsplit(url).port, token_of(url), f"http://{urlsplit(other).netloc}"
    assert {each.laddr for w in workers(home) for each in w.net_connections() if each.status == "LISTEN"} == {
        ("127.0.0.1", urlsplit(each).port) for each in (url, other)
    }
    assert get(url, f"/{token}/hello/A.TXT") == (200, "inside")
    assert get(url, "/a.txt?v=1", Referer=url) == (307, f"/{token}/a.txt?v=1")
    refused = [
        *(
            get(url, f"{start}/hello/a.txt")
            for start in ("", f"/{token}x", f"/{token_of(other)}", "/%ED%A0%80")
        ),
        get(url, f"/hello/a.txt?token={token}"),
        get(url, "/a.txt", Referer=other),
        get(url, "/a.txt", Referer=f"{foreign}/{token}/"),
        get(url, Host=f"elsewhere.example:{port}"),
        *(get(url, Origin=origin) for origin in (foreign, "null")),
    ]
    assert [status for status, _ in refused] == [403] * len(refused)

    (Path(listed(home)["folder"]) / "out").symlink_to(home.state / "plugins")
    ways_out = "../plugin.json", "%2e%2e/plugin.json", "..%2f..%2forigins.json", "out/origins.json", "%00"
    assert {get(url, f"/{token}/hello/{path}")[0] for path in ways_out} == {404}

    with socket.create_connection(("127.0.0.1", port)) as own:
        renamed = {"sock": own, "host": (name := f"elsewhere.example:{port}"), "origin": f"http://{name}"}
        for wrong in ({"origin": foreign}, {"origin": None}, {"token": token_of(other)}, renamed):
            with pytest.raises(InvalidStatus, match="403"), bridge(url, **wrong):
                pass
    with bridge(url) as page, bridge(url) as garbled:
        garbled.socket.send("[" * 100_000)
        with pytest.raises(ConnectionClosed, match="A request is JSON"):
            garbled.socket.recv(30)
        assert page.call("version") == {"version": __version__}
        assert "chat.send" in page.refusal("chat.sent")
        assert page.refusal("note.set-sensitivity", value={"a": 1}).startswith("value: ")
    assert token not in home.run("plugin", "ls", "--json") + home.run("log") + home.log()


@pytest.mark.long
def test_an_origin_stays_with_its_plugin_and_a_token_lasts_for_one_opening(home):
    first, second = (write(home.root / name, files_of()) for name in ("first", "second"))
    origin = home.json("plugin", "install", first)["origin"]
    assert not workers(home)
    url = address(home)
    assert url.startswith(f"{origin}/")
    assert (home.json("plugin", "update", "hello")["change"], address(home)) == ("updated", url)

    with bridge(url) as page:
        until_equal(lambda: listed(home)["pages"], 1)
        home.run("plugin", "close", "hello")
        with pytest.raises(ConnectionClosed):
            page.socket.recv(30)
    with socket.create_server(("127.0.0.1", urlsplit(url).port)):
        assert "--new-port" in home.fails(1, "plugin", "open", "hello")
    assert (get(address(home))[0], get(url)[0]) == (200, 403)
    until_equal(lambda: len(workers(home)), 1)
    workers(home)[0].kill()
    until_equal(lambda: listed(home)["state"], "closed")
    assert address(home).startswith(f"{origin}/")

    replaced = home.json("plugin", "install", second, "--replace")
    assert (replaced["change"], replaced["state"]) == ("replaced", "closed")
    assert replaced["origin"] != origin
    home.run("plugin", "rm", "hello")
    assert home.json("plugin", "install", first)["origin"] == origin
    assert home.json("plugin", "install", second, "--replace", "--keep-data")["origin"] == origin
    assert home.json("plugin", "install", first, "--replace")["origin"] not in (origin, replaced["origin"])
    before = listed(home)["origin"]
    moved = home.run("plugin", "open", "hello", "--no-browser", "--new-port")
    assert moved.startswith(listed(home)["origin"])
    assert listed(home)["origin"] != before
    home.run("plugin", "rm", "hello")
    until(lambda: not workers(home))


@pytest.mark.long
def test_it_opens_the_callers_browser_or_says_what_to_do(home):
    url = launch(home)
    (program := home.root / "browser").write_text(f'#!/bin/sh\necho "$1" > {home.root}/shown\n')
    program.chmod(0o700)
    assert home.run("plugin", "open", "hello", env=home.env | {"BROWSER": str(program)}) == url
    until(lambda: (home.root / "shown").exists() and (home.root / "shown").read_text() == f"{url}\n")
    forward = f"ssh -N -L {urlsplit(url).port}:{urlsplit(url).netloc} HOST"
    for variables, advice in (({}, "No browser was opened"), ({"SSH_TTY": "x"}, forward)):
        done = home.attempt("plugin", "open", "hello", env=home.env | variables)
        assert (done.returncode, done.stdout) == (0, f"{url}\n")
        assert advice in done.stderr


@pytest.mark.long
def test_the_board_installs_opens_grants_and_removes(home, attach):
    marked = write(
        home.folder / "marked",
        files_of("voice-note") | {"manifest.json": '{"id": "voice-note", "name": "[b]x"}'},
    )
    outer = attach()
    outer.command("U")
    outer.see("No plugin yet")
    outer.type("i\r")
    outer.see("Voice Note  1.0.0    ○ closed  nothing")
    outer.type("\r")
    outer.see("No browser was opened")
    outer.see(token_of(address(home, "voice note")))
    outer.type("a\r")
    outer.see("▶ open  microphone")
    outer.type("inowhere\r")
    outer.see("There is no folder or zip file")
    assert "installing…" not in outer.text()
    outer.type(f"\x15{marked.name}\r")
    outer.see("A plugin from elsewhere has its id")
    outer.type("\r")
    outer.see("[b]x")
    outer.see("○ closed  nothing")
    outer.type("xy")
    outer.see("No plugin yet")


@pytest.mark.long
def test_another_user_is_refused_even_with_the_token(home):
    own = os.geteuid()
    if own:  # only root can connect as another user, so the worker takes itself for one
        home.inject(patches.pretend_user, own + 1, into="zerotui.features.plugins.worker")
    url = launch(home)
    os.seteuid(own or 65534)
    try:
        client = socket.socket()
    finally:
        os.seteuid(own)
    place = urlsplit(url)
    with client, client.makefile("rb") as reply:
        client.connect(("127.0.0.1", place.port))
        client.sendall(f"GET {place.path} HTTP/1.1\r\nHost: {place.netloc}\r\n\r\n".encode())
        assert reply.readline().split()[1] == b"403"
