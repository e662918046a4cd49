"""This module declares the assistant feature."""

from zerotui.runtime.features import Action, Autostart, Feature

REDACTION_DONE = "conversations are redacted"  # the stored document that says that the migration has run
_REDACTION = Autostart(
    "coder.redaction_migration:RedactionMigration",
    files=("chat-history", "sessions"),
    query="SELECT 1 FROM conversations UNION ALL SELECT 1 FROM chat",
    once=REDACTION_DONE,
)
_AI_MODE = Action(
    "ai-mode", "Talk to AI mode", ("B",), "ui:AiDockMode.open", "General", welcome=(5, "the assistant")
)
_CODER = Action("coder", "The coding agent, in a new tab", ("e",), "ui:open_coder", "General")
FEATURE = Feature(
    needs=("desktop", "memory", "plans"),
    order=0,
    verbs=("coder.verbs", "chat.verbs", "coder.background_verbs", "ai_mode.verbs", "evals.verbs"),
    commands={
        "assistant": "The coding agent, which reads, edits and runs things in a folder; and AI mode.",
        "assistant session": "List conversations, and manage a workspace's background one.",
        "bot": "",
    },
    settings=("settings:CycleSettings", "settings:CoderSettings", "settings:McpSettings"),
    autostart=(_REDACTION,),
    overview=("The assistant", "bot assistant", "AI mode, and the coding agent"),
    palette={
        "assistant cancel": "Cancel what AI mode is doing",
        "assistant reset": "Start AI mode's conversation afresh",
    },
    actions=(_AI_MODE, _CODER),
    events={"assistant-phase": "ui:AiDockMode.take"},
    dock_modes={"AI": "ui:AiDockMode"},
)
