"""This module declares the voice feature."""

from zerotui.runtime.features import Action, Feature

HOLD_SECONDS = 0.8  # a held key has begun to repeat by then

FEATURE = Feature(
    order=110,
    actions=(
        Action("voice", "Microphone on or off", ("v",), "ui:VoiceKeys.toggle", "Voice", hint="voice"),
        Action("voice-talk", "Push to talk", ("V",), "ui:VoiceKeys.talk", "Voice", repeats=HOLD_SECONDS),
        Action("voice-target", "Choose who hears you", ("T",), "ui:VoiceKeys.choose_target", "Voice"),
        Action("voice-mute", "Mute or unmute", ("m",), "ui:VoiceKeys.mute", "Voice"),
        Action("voice-stop", "Stop speaking", (".",), "ui:VoiceKeys.stop", "Voice"),
    ),
    events=dict.fromkeys(("voice-changed", "voice-level", "voice-heard"), "ui:VoiceKeys.take"),
    dock_escape="ui:VoiceKeys.hush",
)
