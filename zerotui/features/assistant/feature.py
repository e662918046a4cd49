"""This module declares the assistant feature."""

from zerotui.runtime.features import Action, Feature

FEATURE = Feature(
    actions=(
        Action(
            "ai-mode", "Talk to AI mode", ("B",), "ui:AiMode.open", "General", welcome=(5, "the assistant")
        ),
        Action("coder", "The coding agent, in a new tab", ("e",), "ui:open_coder", "General"),
    ),
    events={"assistant-phase": "ui:AiMode.take"},
    dock_modes={"AI": "ui:AiMode"},
)
