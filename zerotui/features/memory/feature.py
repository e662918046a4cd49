"""This module declares the memory feature."""

from zerotui.runtime.features import Action, Autostart, Feature

_VERB_MODULES = "edit", "browse", "review", "agent_os", "diagnostics", "knowledge_index", "pdsa"

TURN_TASK = "zerotui:"  # with a turn's id, the task id of a run in a pane
# Each start of the server asks this, so it looks only at the latest runs.
LEFT_RUNS = f"number > (SELECT max(number) - 1000 FROM turns) AND task GLOB '{TURN_TASK}*' AND ended IS NULL"

FEATURE = Feature(
    order=65,
    verbs=tuple(f"verbs.{name}" for name in _VERB_MODULES),
    commands={
        "memory": "Lessons that every agent is told, once you have approved them.",
        "memory review": "Approve or reject what agents propose, and say how runs went.",
        "knowledge": "Index a workspace's Markdown, for recall.",
        "pdsa": "Plan, Do, Study, Act: try something against an expectation, and learn from it.",
    },
    settings=("settings:MemorySettings",),
    autostart=(
        Autostart("service:StoredReviews", database="memory.db", query="SELECT 1 FROM reviews"),
        Autostart(
            "runs.left_runs:LeftRuns", database="memory.db", query=f"SELECT 1 FROM turns WHERE {LEFT_RUNS}"
        ),
    ),
    switch="memory",
    prompt_days="memory_days",
    agent_hook="runs.agent_hooks:MemoryHooks",
    overview=("Their work", "memory knowledge pdsa", "Lessons that you approve, shared by all"),
    mcp_instructions="All agents here share a memory. If a task comes with no <agent_os> block, `recall` may "
    "have lessons for it. When you have learned something that would save the next agent time, "
    "`remember` it.",
    actions=(Action("memory", "Memory", ("k",), "ui:MemoryList", "Agents"),),
    inbox_keys={"memory": "ui:inbox_keys"},
)
