"""``zerotui --help`` lists every command, grouped by job, on two screens."""

import sys

from zerotui.runtime.features import installed_features

_HEAD = """\
A terminal multiplexer for driving several AI coding CLIs at once.

Usage: zerotui            Open this folder. Inside, ctrl+b then ? lists the keys
       zerotui COMMAND    [--json] [--host NAME] [--no-wait] [--help]
"""
_PHRASE_CELLS = 44
_JOBS = {
    "Panes": {
        "new ls close rerun": "Open, list, close and restart panes",
        "read key wait": "Read a pane, press keys in it, wait for it",
        "focus rename workspace": "Show a pane, name it, group panes by folder",
        "zoom resize equalize swap break": "Arrange splits",
    },
    "Agents": {
        "send ask queue release": "Message one, get its reply, see what waits",
        "inbox explain": "See who needs you, and why",
        "approve deny answer dismiss": "Answer them",
        "continue handover": "Get past a usage limit",
        "grant auto-approve": "Say what they may do unasked",
        "clis install": "List and install agent CLIs",
        "integrate skills mcp hook": "Teach them to use zerotui",
    },
    "Their work": {},
    "The assistant": {},
    "Beyond the terminal": {"host": "Other machines, through your own ssh"},
    "Set-up": {
        "doctor config completion": "Check the set-up, change settings, complete",
        "trust": "Let a folder's commands and settings apply",
        "server status log events": "Control the server, and see what it does",
    },
}
_FOOT = """
zerotui help COMMAND explains one. Other topics: commands (a line on each, with
AgentZero's spellings), keys and agents. zerotui --version prints the version."""


def rows_by_job() -> dict[str, dict[str, str]]:
    """Return each job's rows of commands and phrases. Features share a row while there is room in it."""
    jobs = {job: dict(rows) for job, rows in _JOBS.items()}
    for job, names, phrase in filter(None, (feature.overview for feature in installed_features())):
        rows = jobs.setdefault(job, {})
        last = next(reversed(rows), "")
        shared = f"{rows.get(last)}; {phrase[0].lower()}{phrase[1:]}"
        if last and len(shared) <= _PHRASE_CELLS:
            del rows[last]
            rows[f"{last} {names}"] = shared
        else:
            rows[names] = phrase
    return {job: rows for job, rows in jobs.items() if rows}


def page() -> str:
    jobs = rows_by_job()
    bold, plain = ("\x1b[1m", "\x1b[m") if sys.stdout.isatty() else ("", "")
    width = max(len(names) for rows in jobs.values() for names in rows)
    groups = (
        f"{bold}{job}{plain}\n" + "".join(f"  {names:<{width}}  {use}\n" for names, use in rows.items())
        for job, rows in jobs.items()
    )
    return "\n".join([_HEAD, *groups]) + _FOOT
