"""The graph in the real ladybug, and the dashboard in the real Chromium."""

import http.client
import signal
from contextlib import closing
from dataclasses import fields
from urllib.parse import urlsplit

import apsw
import pytest

from tests.support import memory, needs
from tests.support.endpoint import says
from zerotui.core.errors import ZerotuiError
from zerotui.memory import cypher, graph
from zerotui.memory.rows import Memory

HOSTILE = "<img src=x onerror=window.owned=1><script>window.owned=1</script>"
REFUSED = """
CREATE (:Memory {id: 'x'})
MATCH (m) DETACH DELETE m
MATCH (m:Memory) SET m.status = 'active'
LOAD FROM 'FILE' RETURN *
WITH 1 AS a/**/load from 'FILE' RETURN *
RETURN 'a\\\\' AS a UNION ALL LOAD FROM 'FILE' RETURN *
MATCH (m) CALL read_csv_serial('FILE') RETURN *
COPY (RETURN 1) TO 'FILE'
EXPORT DATABASE 'FILE'
RETURN 1; COMMIT
INSTALL httpfs
RETURN 1 /* open
"""


@pytest.mark.parametrize("query", REFUSED.strip().split("\n"))
def test_only_a_query_that_reads_gets_through(query):
    with pytest.raises(ZerotuiError):
        cypher.checked(query)


@pytest.mark.long
@pytest.mark.usefixtures("unhurried")
def test_the_graph_answers_real_cypher_and_follows_the_store(home, repo):
    def rows(query):
        return home.json("memory", "cypher", query)["rows"]

    needs.module("ladybug", "test-web")
    assert rows("MATCH (n) RETURN count(n)") == [[0]]
    memory.fill(home, '빌드 "q",\\\n\'')
    assert {*(kind for (kind,) in rows("MATCH (n) RETURN DISTINCT label(n)"))} == {*graph.NODES}
    assert {*(kind for (kind,) in rows("MATCH ()-[e]->() RETURN DISTINCT label(e)"))} == {
        e.name for e in graph.EDGES
    }
    taught = "MATCH (t:Turn)-[:LEARNED]->(k:Knowledge)-[:ABOUT]->(p:Path) "
    taught += "RETURN t.outcome, k.text, p.path; // load"
    assert rows(taught) == [["failure", 'Clearing the cache hides the bug 빌드 "q",\\\n\'', "made-t2.py"]]
    assert rows("MATCH (c:Cycle)-[:REINFORCES]->(d) RETURN c.verdict, d.verdict") == [["met", "unmet"]]
    assert rows("RETURN 'set; load' AS `call`, date('2020-01-02'), 1.0 / 0") == [
        ["set; load", "2020-01-02", "inf"]
    ]
    assert "Table Nothing does not exist" in home.fails(2, "memory", "cypher", "MATCH (n:Nothing) RETURN n")
    assert home.json("memory", "cypher", "UNWIND range(1, 2000) AS n RETURN n")["truncated"]
    assert rows("MATCH (m:Memory {id: 'k2'}) RETURN m.keywords") == [[""]]
    home.run("memory", "rm", "k1")
    assert rows("MATCH (m:Memory {id: 'k1'}) RETURN m") == []


@pytest.mark.long
def test_a_large_store_becomes_a_graph(home):
    needs.module("ladybug", "test-web")
    home.run("memory", "add", "One of many")
    with closing(apsw.Connection(str(home.state / "memory.db"))) as database:
        names = ", ".join(each.name for each in fields(Memory)[1:])
        for _ in range(16):
            database.execute(f"INSERT INTO memories ({names}) SELECT {names} FROM memories")
    assert home.json("memory", "cypher", "MATCH (m:Memory) RETURN count(m)")["rows"] == [[1 << 16]]


@pytest.mark.long
def test_a_query_cannot_use_up_the_memory(home):
    needs.module("ladybug", "test-web")
    assert "more than 2 GB" in home.fails(2, "memory", "cypher", "RETURN size(range(1, 200000000))")
    assert home.json("memory", "cypher", "RETURN 1")["rows"] == [[1]]


@pytest.mark.long
def test_a_query_that_got_past_the_check_could_still_not_write_or_touch_a_file(home):
    needs.module("ladybug", "test-web")
    home.patch_server("from zerotui.memory import cypher\ncypher.checked = str")
    (home.folder / "private.csv").write_text("a\nhidden\n")
    for query in (
        "CREATE (:Path {path: 'x'})",
        f"LOAD FROM '{home.folder}/private.csv' RETURN *",
        f"COPY (RETURN 1) TO '{home.folder}/made.csv'",
    ):
        home.fails(2, "memory", "cypher", query)
    assert [path.name for path in home.folder.iterdir()] == ["private.csv"]
    assert home.json("memory", "cypher", "MATCH (n) RETURN count(n)")["rows"] == [[0]]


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
