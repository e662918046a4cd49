"""Pages in a real browser: the bridge, links and storage, and the example from speech to summary."""

import re
from urllib.parse import urlsplit

import pytest

from tests.support import needs, sounds
from tests.support.endpoint import fails, says
from tests.support.plugins import address, launch, listed, request_in_inbox, token_of
from tests.support.sounds import speech
from tests.support.waiting import until_equal
from zerotui import __version__

HOSTILE = "<img src=x onerror='window.owned=1'>"
# As a plugin for AgentZero is written, on a system that is blind to case.
FILES = {
    "index.html": """\ufeff<!-- first --><!DOCTYPE html><html lang="ko">
        <link rel="stylesheet" href="CSS/Style.css">
        <script src="https://zero.local/common/zero-bridge.js"></script>
        <script src="../common/zero-bridge.js"></script>
        <script type="module" src="/js/app.js"></script><h1>안녕</h1><a href="more">more</a>""",
    "css/style.css": "h1 { color: rgb(1, 2, 3) }",
    "js/app.js": "import { word } from './word.mjs'; document.title = word + (await zero.version()).version",
    "js/word.mjs": "export const word = await (await fetch('/hello/word.txt')).text()",
    "word.txt": "v",
    "more/index.html": '<meta charset="euc-kr"><h1>둘째</h1><a href="/">back</a>'.encode("euc-kr"),
}
FAILURE = "call => eval(call).then(() => 'it worked', error => error.message)"
REACH = """([url, socket]) => Promise.all([
    fetch(url).then(() => 'read', () => 'refused'),
    new Promise(done => Object.assign(new WebSocket(socket), {
        onopen: () => done('open'), onerror: () => done('refused'),
    })),
])"""


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@pytest.mark.long
def test_a_plugin_for_agentzero_runs_and_its_data_is_its_own(home, endpoint, browser, expect):
    url, page, asked = launch(home, files=FILES), browser.new_page(), set()
    page.on("request", lambda request: asked.add(urlsplit(request.url).netloc))
    page.goto(url)
    expect(page).to_have_title(f"v{__version__}")
    expect(page.get_by_text("안녕")).to_have_css("color", "rgb(1, 2, 3)")
    assert page.evaluate("[document.compatMode, document.documentElement.lang]") == ["CSS1Compat", "ko"]
    page.click("a")
    expect(page.locator("h1")).to_have_text("둘째")
    assert page.evaluate("zero.voice.providers()")["llmBackend"] == "openai"
    page.click("a")
    page.reload()
    expect(page).to_have_title(f"v{__version__}")
    assert asked == {urlsplit(url).netloc}
    until_equal(lambda: listed(home)["pages"], 1)

    endpoint.will(says("Hello"), fails(400, "no way"))
    streamed = "async () => { const all = []; await zero.chat.stream('hi', t => all.push(t)); return all }"
    assert page.evaluate(streamed) == ["Hel", "lo"]
    assert "no way" in page.evaluate(FAILURE, "zero.chat.stream('hi', () => {})")
    for call in ("vision.status", "mp3.list", "tokens.remaining.latest", "youtube.oembed", "llm.classify"):
        assert "is not available in zerotui" in page.evaluate(FAILURE, f"zero.{call}()")
    assert page.evaluate("typeof zero.tokens.onTick(() => {})") == "function"

    home.run("plugin", "revoke", "hello")
    assert "may not listen" in page.evaluate("zero.note.start('75')")["error"]  # a slider's value is a text

    page.evaluate("localStorage.note = 'mine'")
    home.run("server", "restart")
    assert "Open the plugin again" in page.evaluate(FAILURE, "zero.version()")
    page.goto(url := address(home))
    assert page.evaluate("localStorage.note") == "mine"

    page.goto(launch(home, "other"))
    assert page.evaluate("localStorage.note") is None
    socket = f"ws://{urlsplit(url).netloc}/{token_of(url)}/bridge"
    assert page.evaluate(REACH, [url, socket]) == ["refused"] * 2  # even with its token


@pytest.mark.audio
def test_voice_note_records_speech_summarises_it_and_keeps_it(home, room, endpoint, attach, browser, expect):
    sounds.equip(home)
    first, second = speech("Please run the unit tests again."), speech("The meeting is on Monday morning.")
    assert home.json("plugin", "install", "voice-note")["source"] == "example:voice-note"
    outer, page, errors = attach(), browser.new_page(), []
    page.on("pageerror", errors.append)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(address(home, "voice-note"))
    lines, status = page.locator("#timeline span"), page.get_by_role("status").first

    def press(name: str) -> None:
        page.get_by_role("button", name=name, exact=True).click()

    expect(page.locator("#engines")).to_contain_text("scripted")
    page.get_by_role("slider").fill("70")
    expect(page.locator("#percent")).to_have_text("70")
    press("Record")
    expect(page.get_by_text("Answer in zerotui's inbox")).to_be_visible()
    assert room.recorders() == 0
    home.run("approve", request_in_inbox(home)["id"])
    expect(status).to_have_text("Listening")
    outer.see("● MIC")
    with room.playing(first, "mouth") as player:
        page.wait_for_function("document.querySelector('#meter.speaking')?.ariaValueNow > 30")
        player.wait()
    expect(lines).to_have_text([re.compile("unit tests again", re.IGNORECASE)])

    press("Pause")
    until_equal(room.recorders, 0)
    outer.miss("● MIC")
    press("Resume")
    expect(status).to_have_text("Listening")
    room.say(second)
    press("Stop")
    expect(status).to_have_text("Ready")
    expect(lines.last).to_contain_text("Monday morning")

    endpoint.will(says(f"Tests, then a meeting. {HOSTILE}"))
    press("Summarise")
    expect(page.locator("#summary")).to_have_text(f"Tests, then a meeting. {HOSTILE}")
    assert "\n".join(lines.all_inner_texts()) in endpoint.last_said()
    page.get_by_label("Title").fill(HOSTILE)
    expect(page.locator("#notes b")).to_have_text([HOSTILE])
    with page.expect_download() as download:
        press("Export")
    assert "Monday morning" in download.value.path().read_text()

    press("Record")
    expect(status).to_have_text("Listening")
    page.goto("about:blank")
    until_equal(room.recorders, 0)
    outer.miss("● MIC")
    home.run("plugin", "close", "voice-note")
    page.goto(address(home, "voice-note"))
    expect(lines).to_have_count(2)
    expect(page.locator("#summary")).to_contain_text("Tests, then a meeting.")
    assert (page.evaluate("window.owned"), errors) == (None, [])
    press("Delete")
    expect(page.locator("#notes")).to_have_text("Your notes will be listed here.")


@pytest.mark.long
def test_the_guides_first_plugin_runs(home, endpoint, browser, expect):
    guide = (needs.ROOT / "docs" / "writing-plugins.md").read_text()
    manifest, html = re.findall(r"```(?:json|html)\n(.*?)```", guide, re.DOTALL)
    endpoint.will(says("A reply"), fails(400, "no way"))
    (page := browser.new_page()).goto(launch(home, files={"manifest.json": manifest, "index.html": html}))
    page.click("button")
    expect(page.locator("pre")).to_have_text("A reply")
    page.click("button")
    expect(page.locator("pre")).to_contain_text("no way")
