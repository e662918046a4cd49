"""This module declares the timeline feature."""

from zerotui.runtime.features import Feature

FEATURE = Feature(
    needs=("costs",),
    order=52,
    commands={"timeline": ""},
    overview=("Their work", "timeline", "Each turn's prompt, reply, files and cost"),
)
