"""``zerotui --help`` lists every command, grouped by job, on two screens."""

import sys

_HEAD = """\
A terminal multiplexer for driving several AI coding CLIs at once.

Usage: zerotui            Open this folder. Inside, ctrl+b then ? lists the keys
       zerotui COMMAND    [--json] [--host NAME] [--no-wait] [--help]
"""
JOBS = {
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
        "grant auto-approve": "Say what they may do unasked",
        "clis install": "List and install agent CLIs",
        "integrate skills mcp hook": "Teach them to use zerotui",
    },
    "Their work": {
        "worktree review": "A branch for each agent; comment on its diff",
        "orchestrate automation": "Run a graph of tasks; prompt on a schedule",
        "cost context notes": "Dollars; how full each is; project Markdown",
        "memory knowledge pdsa": "Lessons that you approve, shared by all",
    },
    "The assistant": {
        "bot assistant": "AI mode, and the coding agent",
        "models plan": "Its models; file changes that you can undo",
    },
    "Beyond the terminal": {
        "host": "Other machines, through your own ssh",
        "voice music watch": "Speech, what is playing, a Bluetooth watch",
        "os scrap plugin": "Desktop windows, text capture, browser pages",
    },
    "Set-up": {
        "doctor config completion": "Check the set-up, change settings, complete",
        "trust": "Let a folder's commands and settings apply",
        "server status log events": "Control the server, and see what it does",
    },
}
_FOOT = """
zerotui help COMMAND explains one. Other topics: commands (a line on each, with
AgentZero's spellings), keys and agents. zerotui --version prints the version."""


def page() -> str:
    bold, plain = ("\x1b[1m", "\x1b[m") if sys.stdout.isatty() else ("", "")
    width = max(len(names) for rows in JOBS.values() for names in rows)
    groups = (
        f"{bold}{job}{plain}\n" + "".join(f"  {names:<{width}}  {use}\n" for names, use in rows.items())
        for job, rows in JOBS.items()
    )
    return "\n".join([_HEAD, *groups]) + _FOOT
