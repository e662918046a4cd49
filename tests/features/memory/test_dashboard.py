"""The dashboard answers only its own user, and shows stored text as text in the real Chromium."""

import http.client
import signal
from urllib.parse import urlsplit

import pytest

from tests.support import memory, needs
from tests.support.endpoint import says

HOSTILE = "<img src=x onerror=window.owned=1><script>window.owned=1</script>"


@pytest.fixture
def dashboard(home):
    with home.start("memory", "dashboard", "--port", 0) as process:
        yield process.stdout.readline().decode().strip()
        process.send_signal(signal.SIGINT)
        assert (b"Traceback" in process.communicate()[1], process.returncode) == (False, 0)


@pytest.mark.long
def test_over_ssh_it_says_how_to_reach_it_and_starts_no_browser(home):
    home.env["SSH_TTY"] = "x"
    with home.start("memory", "dashboard", "--port", 0, "--open") as process:
        try:
            address = urlsplit(process.stdout.readline().decode().strip())
            _, advice = process.stderr.readline(), process.stderr.readline().decode()
        finally:
            process.terminate()
    assert f"ssh -N -L {address.port}:{address.netloc} HOST" in advice


@pytest.mark.long
def test_it_answers_only_with_its_token_at_its_own_address(dashboard):
    address = urlsplit(dashboard)

    def status(path, method="GET", **headers):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request(method, path, headers=headers)
        with connection.getresponse() as response:
            connection.close()
            return response.status

    token = f"?{address.query}"
    assert (address.hostname, status(f"/{token}"), status(f"/api/memories{token}")) == ("127.0.0.1", 200, 200)
    assert [status(path) for path in ("/", "/api/memories", "/?token=%ED%A0%80", f"/{token}x")] == [403] * 4
    assert status(f"/{token}", Host=f"elsewhere.example:{address.port}") == 403
    assert status(f"/api/memories{token}", Origin="http://127.0.0.1:1") == 403
    assert (status(f"/api/memories{token}", "POST"), status(f"/api/memory%20rm{token}")) == (405, 404)


@pytest.mark.long
@pytest.mark.usefixtures("unhurried")
def test_every_tab_in_chromium_shows_stored_text_as_text(home, repo, endpoint, dashboard, browser):
    from playwright.sync_api import expect

    needs.module("ladybug", "test-web")
    expect.set_options(timeout=60_000)
    memory.fill(home, HOSTILE)
    endpoint.will(says(f"answer {HOSTILE}"))
    home.attempt("assistant", "run", "hello there", "--session", "talk")
    page, complaints, asked = browser.new_page(), [], []
    page.on("pageerror", complaints.append)
    page.on("console", lambda message: complaints.extend([message.text] * ("400" not in message.text)))
    page.on("request", lambda request: asked.append(urlsplit(request.url).netloc))
    page.goto(dashboard)
    main = page.locator("main")

    def shows(text):
        expect(main).to_contain_text(text)
        assert (main.locator("img, script").count(), page.evaluate("window.owned")) == (0, None)

    shows(f"speed up the database port {HOSTILE}")
    page.get_by_role("link", name="Memory").click()
    page.get_by_label("Filter").fill("changelog")
    expect(main.locator("summary:visible")).to_have_count(1)
    main.locator("summary:visible").click()
    shows("create: typed")
    shows(f"Release notes go in the changelog {HOSTILE}")
    page.get_by_role("link", name="Transcripts").click()
    main.locator("summary", has_text="talk").click()
    shows(f"answer {HOSTILE}")
    page.get_by_role("link", name="Graph").click()
    main.locator("g.Path circle").first.hover()
    shows("CHANGED ← Turn")
    assert main.locator("line").count() > 20
    assert (
        len({str(each.bounding_box()) for each in main.locator("circle").all()})
        == main.locator("circle").count()
    )

    page.get_by_role("link", name="Cypher").click()
    page.get_by_role("button", name="Run").click()
    shows(f"Clearing the cache hides the bug {HOSTILE}")
    for query, complaint in (
        ("MATCH (m) DELETE m", "DELETE"),
        (f"LOAD FROM '{home.state}/server.log' RETURN *", "LOAD"),
    ):
        page.get_by_label("Query").fill(query)
        page.get_by_label("Query").press("Control+Enter")
        shows(f"cannot use {complaint}")
    assert (complaints, set(asked)) == ([], {urlsplit(dashboard).netloc})
