"""This module declares the assistant feature."""

from zerotui.core.features import Action, Feature

FEATURE = Feature(
    actions=(
        Action(
            "ai-mode", "Talk to AI mode", "General", ("B",), "ui:AiMode.open", welcome=(5, "the assistant")
        ),
        Action("coder", "The coding agent, in a new tab", "General", ("e",), "ui:open_coder"),
    ),
    events={"assistant-phase": "ui:AiMode.take"},
    dock_modes={"AI": "ui:AiMode"},
)
