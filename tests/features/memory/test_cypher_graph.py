"""The graph answers Cypher that reads, in the real ladybug, and refuses any other."""

import sys
from contextlib import closing
from dataclasses import fields

import apsw
import pytest

from tests.support import memory, needs, patches
from zerotui.errors import ZerotuiError
from zerotui.features.memory.cypher_graph import graph_model, query_guard
from zerotui.features.memory.storage.rows import Memory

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
        query_guard.checked(query)


@pytest.mark.long
@pytest.mark.usefixtures("unhurried")
def test_the_graph_answers_real_cypher_and_follows_the_store(home, repo):
    def rows(query):
        return home.json("memory", "cypher", query)["rows"]

    needs.module("ladybug", "test-web")
    assert rows("MATCH (n) RETURN count(n)") == [[0]]
    memory.fill(home, '빌드 "q",\\\n\'')
    assert {*(kind for (kind,) in rows("MATCH (n) RETURN DISTINCT label(n)"))} == {*graph_model.NODES}
    assert {*(kind for (kind,) in rows("MATCH ()-[e]->() RETURN DISTINCT label(e)"))} == {
        name for _, name, _ in graph_model.EDGES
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
    home.inject(patches.let_every_cypher_query_through)
    (home.folder / "private.csv").write_text("a\nhidden\n")
    for query in (
        "CREATE (:Path {path: 'x'})",
        f"LOAD FROM '{home.folder}/private.csv' RETURN *",
        f"COPY (RETURN 1) TO '{home.folder}/made.csv'",
    ):
        home.fails(2, "memory", "cypher", query)
    assert [path.name for path in home.folder.iterdir()] == ["private.csv"]
    assert home.json("memory", "cypher", "MATCH (n) RETURN count(n)")["rows"] == [[0]]


def test_without_its_extra_cypher_says_how_to_install_it(home):
    home.inject(patches.hide_modules, "ladybug")
    assert f"{sys.executable} -m pip install" in home.fails(1, "memory", "cypher", "RETURN 1")
    assert home.json("memory", "doctor")["features"] == {"graph": False}
