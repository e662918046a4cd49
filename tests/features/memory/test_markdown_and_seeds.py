"""Memory takes in Markdown, a basic-memory folder and seed files."""

import json

import pytest
import yaml

from tests.support.memory import injected


@pytest.mark.usefixtures("unhurried")
def test_markdown_is_indexed_by_section_and_updated(home, repo):
    guide = "---\ntitle: x\n---\n# Setup\n\n```sh\n# Releasing\nmake\n```\n\n"
    guide += "배포\n---\n\n배포는 파란 클러스터로 한다\n"
    repo.write({"docs/Guide.MD": b"\xef\xbb\xbf" + guide.replace("\n", "\r\n").encode(), "bad.md": b"\xff"})
    repo.write(
        {".gitignore": "private.md", "private.md": "# Zebra", "old.md": "# Old\n\nYaks are shaved weekly"}
    )
    (home.root / "outside.md").write_text("zebra")
    (home.folder / "link.md").symlink_to(home.root / "outside.md")
    assert "knowledge init" in home.fails(1, "knowledge", "update")
    assert len(home.json("knowledge", "init")["problems"]) == 2
    assert "- docs/Guide.MD › 배포: 배포는 파란 클러스터로 한다" in injected(home, "배포를 해줘")
    assert [each["title"] for each in home.json("memory", "search", "release", "zebra")] == ["Setup"]
    (home.folder / "old.md").rename(home.folder / "new.md")
    result = home.json("knowledge", "update")
    assert (result["changed"], result["removed"]) == (["new.md"], 1)
    assert [each["id"] for each in home.json("memory", "search", "yak")] == ["new.md"]
    home.run("knowledge", "rm")
    assert home.json("memory", "search", "yak") == []


@pytest.mark.usefixtures("unhurried")
def test_basic_memory_is_read_and_only_approved_lessons_are_published(home):
    (vault := home.root / "vault").mkdir()
    (note := vault / "coffee.md").write_text(
        text := "---\ntitle: Brewing\ntags: [espresso]\n---\nGrind finely.\n"
    )
    home.configure(f'basic_memory_folder = "{vault}"')
    home.run("memory", "add", "Descale the kettle monthly")
    assert [each["id"] for each in home.json("memory", "search", "espresso")] == ["coffee.md"]
    block = injected(home, "espresso")
    assert ("coffee.md › Brewing" in block, "Grind" in block, list(vault.iterdir())) == (True, False, [note])

    home.reconfigure(f'basic_memory_folder = "{vault}"\nbasic_memory_publish = true')
    home.run("memory", "propose", 'Milk: "cold"\n---\nagent_os: false')
    assert not (vault / "agent-os").exists()
    home.run("memory", "review", "approve", "k2")
    published = vault / "agent-os" / "k2.md"
    assert yaml.safe_load(published.read_text().split("\n---\n")[0])["agent_os"] is True
    assert [each["id"] for each in home.json("memory", "search", "milk")] == ["k2"]
    home.run("memory", "retire", "k2")
    assert "This lesson is archived" in published.read_text()
    published.write_text("mine now")
    home.run("memory", "restore", "k2")
    assert (published.read_text(), note.read_text()) == ("mine now", text)


@pytest.mark.usefixtures("unhurried")
def test_seeds_go_in_once_and_all_or_none(home):
    assert home.json("memory", "seed")["added"] == 7
    home.run("memory", "retire", "k1")
    assert home.json("memory", "seed")["added"] == 0
    assert "Wait for the condition" in injected(home, "this test is flaky")
    (file := home.folder / "semantic.json").write_text(
        json.dumps([{"fact": "Ada owns billing"}, {"body": "x", "type": "tip"}])
    )
    assert "lesson 2: There is no type 'tip'" in home.fails(2, "memory", "seed", file)
    (home.state / "policies.toml").write_text('axes.types.tip = "Tip"\nnonsense = 1')
    assert home.json("memory", "seed", file, "--scope", "project")["added"] == 2
    assert "nonsense is no policy" in home.fails(1, "memory", "doctor")
