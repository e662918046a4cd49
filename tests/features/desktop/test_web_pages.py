"""Scrap on a real Chromium's window."""

import pytest

from tests.support.waiting import until

ARTICLE = """<nav><a href=#>Home</a><a href=#>About</a></nav><h1>A <a href=#>linked</a> heading</h1>
<p>Some <b>bold</b> and <a href=#>a <i>link</i></a>.<br>Next</p><div>before<p>inside</p>after</div>
<ul><li>one</ul><table><tr><th>A<th>B<tr><td>1<td><a href=#>2</a></table><button>Go</button>"""
# As a chat does, it holds only the messages that are in sight.
CHAT = """<body style="margin: 0; height: 2400px"><script>
(onscroll = () => document.body.innerHTML = [...Array(60).keys()]
    .filter(n => n * 40 + 40 > scrollY && n * 40 < scrollY + innerHeight)
    .map(n => `<p style="position: absolute; margin: 0; top: ${n * 40}px">message <b>${n}</b></p>`).join("")
)()</script>"""
FLAGS = (
    *("--no-sandbox", "--no-first-run", "--disable-gpu", "--test-type", "--force-renderer-accessibility"),
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--password-store=basic"),
)


def captured(home, screen, html, landmark, *words):
    (page := home.folder / "page.html").write_text(f"<!doctype html><title>Page</title>{html}")
    screen.open("Page - ", "chromium", *FLAGS, page.as_uri(), ACCESSIBILITY_ENABLED="1")
    until(lambda: landmark in home.attempt("os", "text-capture", "Page - ").stdout)
    done = home.attempt("scrap", "capture", "--window", "Page - ", *words, patience=120)
    return done.stderr, home.run("scrap", "read").split("\n")


@pytest.mark.long
def test_a_long_page_is_read_at_once_with_each_paragraph_on_one_line(home, screen):
    said, lines = captured(home, screen, ARTICLE + "<p>more" * 200, "more", "--allow-input")
    assert said == "Captured 212 lines by text.\n"
    assert lines[:13] == [
        *("Home", "About", "A linked heading", "Some bold and a link.", "Next", "before", "inside", "after"),
        *("• one", "A\tB", "1\t2", "Go", "more"),
    ]


@pytest.mark.heavy
def test_a_page_that_holds_only_what_is_in_sight_is_scrolled(home, screen):
    said, lines = captured(home, screen, CHAT, "message 3", "--allow-input")
    assert (said, lines) == ("Captured 60 lines by scroll.\n", [f"message {n}" for n in range(60)])
