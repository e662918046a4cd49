"""This module declares the task graphs feature."""

from zerotui.runtime.features import Action, Autostart, Feature

FEATURE = Feature(
    needs=("worktrees",),
    order=30,
    verbs=("verbs", "remote_task_verbs"),
    commands={"orchestrate": "Run a graph of tasks on several agents.", "task": ""},
    autostart=(Autostart("service:GraphRunner", query="SELECT 1 FROM graphs"),),
    overview=("Their work", "orchestrate", "Run a graph of tasks"),
    actions=(Action("graphs", "Task graphs", ("O",), "ui:GraphList"),),
    notices={"graph-changed": "ui:announce_end"},
)
