"""This module declares the voice feature."""

from zerotui.runtime.features import Action, Autostart, EngineChoice, Feature

HOLD_SECONDS = 0.8  # a held key has begun to repeat by then

FEATURE = Feature(
    needs=("assistant",),
    order=110,
    commands={"voice": "Speak to panes, and have zerotui speak.", "dictate": ""},
    settings=("settings:TargetSettings", "settings:VoiceSettings"),
    autostart=(Autostart("service:Voice", settings=("voice_target", "speech_announce", "speech_replies")),),
    engines=(
        EngineChoice("listening", "voice_recognizer", "voice_model", ("whisper", "vosk")),
        EngineChoice("speech", "speech_engine", "speech_model", ("piper", "supertonic")),
    ),
    overview=("Beyond the terminal", "voice", "Speech"),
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
