import json
import unicodedata

import pytest

from zerotui.errors import ZerotuiError
from zerotui.features.task_graphs import task_file
from zerotui.features.task_graphs.graph import TaskGraph

TASKS = [
    {"key": "배포", "prompt": "ship\nit", "deps": ["café", "1"], "check": "make test", "timeout": "1h30m"},
    {"key": "café", "prompt": "brew", "agent": "codex", "worktree": True, "timeout": 90},
    {"key": "1", "prompt": "first", "deps": []},
]
JSON = json.dumps({"name": "출시", "tasks": TASKS}, indent=2, ensure_ascii=False)
TOML = '''name = "출시"

[[tasks]]
key = "배포"
prompt = """ship
it"""
deps = ["café", 1]
check = "make test"
timeout = "1h30m"

[[tasks]]
key = "café"
prompt = "brew"
agent = "codex"
worktree = true
timeout = 90

[[tasks]]
key = 1
prompt = "first"
'''
SAVED = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "decomposed": lambda text: text.replace("café", unicodedata.normalize("NFD", "café"), 1).encode(),
    "capitals": lambda text: (
        text.replace("deps", "Deps").replace("tasks", "Tasks").replace("café", "CAFÉ", 1).encode()
    ),
}


def read(tmp_path, content, name="tasks.txt"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return task_file.read(tmp_path / name)


@pytest.mark.parametrize(
    "text", [JSON, "// ours\n" + JSON.replace("90", "90,"), TOML], ids=["json", "jsonc", "toml"]
)
def test_files_work_as_people_save_them(tmp_path, text):
    for save in SAVED.values():
        name, tasks = read(tmp_path, save(text))
        assert name == "출시"
        assert [(t.key, t.prompt, t.deps, t.agent, t.worktree, t.check, t.timeout) for t in tasks] == [
            ("café", "brew", [], "codex", "", None, 90),
            ("1", "first", [], None, None, None, None),
            ("배포", "ship\nit", ["café", "1"], None, None, "make test", 5400),
        ]


@pytest.mark.parametrize(
    ("text", "old", "new", "complaint"),
    [
        (JSON, '"brew",', '"brew"', "line 17: not valid JSON: Expecting a comma"),
        (JSON, '"agent"', '"agnet"', "line 17: 'agnet' is not known here. Did you mean 'agent'"),
        (JSON, '"deps": []', '"deps": ["cafe"]', "line 24: '1' depends on 'cafe', which .* mean 'café'"),
        (JSON, '"deps": []', '"deps": ["배포"]', "line 7: these deps form a cycle: 배포 → 1 → 배포"),
        (JSON, '"deps": []', '"deps": "1"', "line 24: these deps form a cycle: 1 → 1"),
        (JSON, '"deps": []', '"deps": [],\n"deps": []', "line 25: 'deps' is given twice"),
        (JSON, '"key": "1"', '"key": "café"', "line 22: two tasks have the key 'café'"),
        (JSON, '"first"', '" "', "line 23: the prompt of '1' is empty"),
        (JSON, "90", "NaN", "line 19: timeout must be"),
        (JSON, JSON, "", "line 1: tasks must be a list"),
        (TOML, '"brew"', "brew", "line 13: not valid TOML"),
        (TOML, "agent", "depends", "line 14: 'depends' is not known here. Did you mean 'deps'"),
        (TOML, 'prompt = "first"', "", "line 18: the task '1' has no prompt"),
        (TOML, "90", "-1", "line 16: timeout must be"),
        (TOML, '"brew"', "7", "line 13: prompt must be text"),
        (TOML, '"café", 1]', '"café", 2]', "line 7: '배포' depends on '2'"),
        (TOML, "[[tasks]]\nkey = 1", "[[task]]\nkey = 1", "line 18: 'task' is not known here"),
    ],
    ids=lambda value: value[:30] if value.startswith("line") else "",
)
def test_a_complaint_names_the_line(tmp_path, text, old, new, complaint):
    with pytest.raises(ZerotuiError, match=complaint):
        read(tmp_path, SAVED["BOM and CRLF"](text.replace(old, new)))


def test_another_encoding_is_named_with_its_line(tmp_path):
    with pytest.raises(ZerotuiError, match="not UTF-8 at line 2"):
        read(tmp_path, '[[tasks]]\nkey = "café"'.encode("cp1252"))


def test_a_failure_skips_only_what_depends_on_it(tmp_path):
    deps = {"a": [], "b": ["a"], "c": ["b"], "d": []}
    tasks = [{"key": key, "prompt": "x", "deps": each} for key, each in deps.items()]
    graph = TaskGraph(name="", folder="", tasks=read(tmp_path, json.dumps({"tasks": tasks}))[1])
    graph.tasks[0].stage = "failed"
    assert [(t.key, t.reason) for t in graph.skip_after_failures()] == [
        (k, "it depends on a, which failed") for k in "bc"
    ]
    assert [task.key for task in graph.ready()] == ["d"]
