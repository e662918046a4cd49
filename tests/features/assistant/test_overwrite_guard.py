"""The model replaces no file that it has not seen."""

import pytest

from tests.support import coder
from tests.support.endpoint import call_chunks, calls, delta, says, stream
from tests.support.plans import fill

pytestmark = pytest.mark.long


def numbered(lines, word="line"):
    return "".join(f"{word} {number:04} of a rather long file\n" for number in range(1, lines + 1))


def replacing(path="big.txt", content="new\n"):
    return calls("write_file", path=path, content=content)


def test_a_file_is_replaced_only_once_all_of_it_has_been_read(home, endpoint):
    fill(home.folder, {"big.txt": numbered(3000)})
    told = coder.results(home, endpoint, calls("read_file", path="big.txt"), replacing(), flags=("--yes",))
    assert (home.folder / "big.txt").read_text() == numbered(3000)
    assert "Give line=741 for more" in told[0]
    assert "read it from line 741" in told[1]

    parts = [calls("read_file", path="big.txt", line=line, lines=600) for line in range(1, 3000, 600)]
    from_memory = replacing(content="".join(numbered(3000).splitlines(True)[-20:]))
    told = coder.results(home, endpoint, *parts, from_memory, replacing(), flags=("--yes",))
    assert "fits in your context" in told[-2]
    assert (home.folder / "big.txt").read_text() == "new\n"


def test_no_search_cut_line_gap_or_shell_command_counts_as_seeing_a_file(home, endpoint):
    files = dict.fromkeys(("blind", "searched", "gap", "edited", "at-once", "shell"), numbered(9))
    fill(home.folder, files := files | {"wide": "x" * 30_000 + "\n"})
    at_once = stream(
        *call_chunks("read_file", '{"path": "at-once"}'),
        *call_chunks("write_file", '{"path": "at-once", "content": ""}', 1),
        delta("tool_calls"),
    )
    steps = [
        replacing("blind"),
        *(calls("grep", text="line", path="searched"), replacing("searched")),
        *(calls("read_file", path="wide"), replacing("wide")),
        *(calls("read_file", path="gap", lines=4), calls("read_file", path="gap", line=6), replacing("gap")),
        *(calls("edit_file", path="edited", old="0001", new="one"), replacing("edited")),
        at_once,
        calls("run_command", command="cat > shell <<END\nnew\nEND"),
        calls("run_command", command="echo new | tee shell"),
    ]
    coder.results(home, endpoint, *steps, flags=("--yes",))
    files["edited"] = files["edited"].replace("0001", "one")
    assert {path.name: path.read_text() for path in home.folder.iterdir()} == files


def test_a_read_counts_across_own_edits_and_a_restart_until_it_leaves_the_context(home, endpoint):
    home.configure("coder_context = 8000")
    fill(home.folder, {"a": numbered(30), "b": numbered(30), "empty": ""})
    fill(home.folder, {f"filler{n}": numbered(170, f"f{n}") for n in range(4)})
    flags = ("--yes", "--session", "one")
    steps = [calls("read_file", path=path) for path in "ab"]
    coder.results(home, endpoint, *steps, calls("edit_file", path="a", old="0001", new="one"), flags=flags)
    home.run("server", "restart")
    steps = [replacing("a"), replacing("a", "newer\n"), replacing("empty")]
    assert coder.results(home, endpoint, *steps, flags=flags) == ["Edited a.", "Edited a.", "Edited empty."]

    endpoint.will(*(calls("read_file", path=f"filler{n}") for n in range(4)), replacing("b"), says("over"))
    home.attempt("assistant", "run", "go on", *flags)
    assert (home.folder / "b").read_text() == numbered(30)
    assert "You have not seen all of b" in endpoint.last_said()


def test_no_command_removes_a_partly_read_file_unasked(home, endpoint):
    small = dict.fromkeys(("refused", "whole", "unread", "big.txt"), "small\n")
    fill(home.folder, small | {"data/big.txt": numbered(3000)})
    commands = [
        *(
            "mv big.txt data/big.txt",
            "cp big.txt data",
            "rm data/*.txt",
            "cd data && rm big.txt",
            "rm -r data",
        ),
        *("install -m 644 whole data/big.txt", "truncate -s 0 data/big.txt", "cat whole > data/big.txt"),
        *("dd if=whole of=data/big.txt", "find . -name 'big.*' -delete", "rm refused"),
    ]
    steps = [calls("read_file", path="data/big.txt"), calls("read_file", path="whole"), replacing("refused")]
    flags = ("--yes", "--session", "one")
    coder.results(home, endpoint, *steps, flags=flags)
    home.run("server", "restart")
    ordinary = "cp data/big.txt copy; mv whole unread; rm unread copy; mv big.txt data/other.txt"
    steps = [calls("run_command", command=each) for each in (*commands, ordinary)]
    told = coder.results(home, endpoint, *steps, flags=flags)
    assert ["not allowed" in each for each in told] == [True] * len(commands) + [False]
    assert (home.folder / "data/big.txt").read_text() == numbered(3000)
    assert sorted(path.name for path in home.folder.iterdir()) == ["data", "refused"]


def test_a_file_that_its_own_command_made_can_be_replaced(home, endpoint):
    fill(home.folder, {"mine.log": "the person's\n"})
    commands = ("echo 1 > o.log", "echo 2 > o.log", "date >> o.log", "echo 3 | tee o.log")
    commands += ("echo 1 >> mine.log", "echo 2 > mine.log")
    steps = [calls("run_command", command=each) for each in commands]
    told = coder.results(home, endpoint, *steps, replacing("o.log"), flags=("--yes",))
    assert ["not seen all" in each for each in told] == [False] * 5 + [True, False]
    assert (home.folder / "o.log").read_text() == "new\n"
