"""This module declares the voice feature."""

from zerotui.core.features import Action, Feature

HOLD_SECONDS = 0.8  # a held key has begun to repeat by then

FEATURE = Feature(
    order=110,
    actions=(
        Action("voice", "Microphone on or off", "Voice", ("v",), "ui:VoiceKeys.toggle", hint="voice"),
        Action("voice-talk", "Push to talk", "Voice", ("V",), "ui:VoiceKeys.talk", repeats=HOLD_SECONDS),
        Action("voice-target", "Choose who hears you", "Voice", ("T",), "ui:VoiceKeys.choose_target"),
        Action("voice-mute", "Mute or unmute", "Voice", ("m",), "ui:VoiceKeys.mute"),
        Action("voice-stop", "Stop speaking", "Voice", (".",), "ui:VoiceKeys.stop"),
    ),
    events=dict.fromkeys(("voice-changed", "voice-level", "voice-heard"), "ui:VoiceKeys.take"),
    dock_escape="ui:VoiceKeys.hush",
)
