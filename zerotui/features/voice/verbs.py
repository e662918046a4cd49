"""These verbs open the microphone, choose where speech goes, speak, and transcribe."""

from operator import itemgetter
from typing import Annotated

import trio

from zerotui.agents.delivery.message_router import MessageRouter
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.audio import engine_requirements
from zerotui.audio.device_problems import MUTED, ssh_device_note
from zerotui.audio.schema import AudioDevice, DeviceNote
from zerotui.audio.verb_arguments import SECTION, SoundFile, existing_file
from zerotui.config.config_file import Config
from zerotui.errors import RefusedError, UsageError
from zerotui.features.assistant.display import NAME as AI
from zerotui.features.voice import dictation, schema
from zerotui.features.voice.listener import ListeningMode
from zerotui.features.voice.operations import LIST_DEVICES
from zerotui.features.voice.schema import VoiceStatus
from zerotui.features.voice.service import Voice
from zerotui.features.voice.speaker import SOUND_WORKER
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Ref, Risk, Target, verb
from zerotui.runtime.workers import Worker
from zerotui.text.strings import one_line, replace_surrogates, table

_Said = Annotated[str, Arg("What was said.")]


def _show_listening(status: VoiceStatus) -> str:
    if status["muted"]:
        return f"{MUTED} It will then listen."
    return f"Listening. Speech goes to {status['target']}."


@verb(schema.VOICE_ON, Risk.RUNS, PEOPLE, section=SECTION, show=_show_listening)
async def on(
    voice: Voice,
    viewers: Viewers,
    config: Config,
    caller: Caller,
    progress: Progress,
    /,
    once: Annotated[bool, Opt("Close the microphone after one message.")] = False,
    hold: Annotated[bool, Opt("Take all that is said until `voice off` as one message.")] = False,
) -> schema.VoiceOpened:
    """Open the microphone. What you say goes to the voice target."""
    if once and hold:
        raise UsageError("Give --once or --hold, not both.")
    if not viewers.own(caller):  # a UI's next key must not overtake this one
        await config.reload()
    if (once or hold) and config.settings.voice_muted:
        raise RefusedError(MUTED)
    mode: ListeningMode = "hold" if hold else "on"
    with ssh_device_note(caller, progress.tell) as note:
        await voice.open(caller, "once" if once else mode)
    return {**voice.status(), "note": note or None}


@verb(schema.VOICE_OFF, Risk.WRITES, EVERYONE, section=SECTION)
async def off(voice: Voice, /) -> None:
    """Close the microphone. What has been said is still delivered."""
    voice.listener.close()


@verb(schema.VOICE_TOGGLE, Risk.RUNS, PEOPLE, section=SECTION)
async def toggle(voice: Voice, caller: Caller, progress: Progress, /) -> DeviceNote:
    """Open the microphone if it is off, and close it if it is on."""
    if voice.listener.mode != "off":
        voice.listener.close()
        return {"note": None}
    with ssh_device_note(caller, progress.tell) as note:
        await voice.open(caller, "on")
    return {"note": note or None}


@verb(schema.VOICE_MUTE, Risk.WRITES, PEOPLE, section=SECTION)
async def mute(voice: Voice, config: Config, /) -> None:
    """Keep the microphone closed until `voice unmute`, even past a restart."""
    try:
        await config.change("voice_muted", "true")
    finally:
        if not config.settings.voice_muted:  # it could not be saved, but nothing more may be heard
            voice.listener.close()
    voice.follow_settings()


@verb(schema.VOICE_UNMUTE, Risk.WRITES, PEOPLE, section=SECTION)
async def unmute(voice: Voice, config: Config, /) -> None:
    """Let the microphone open again."""
    await config.change("voice_muted", "false")
    voice.follow_settings()


@verb(schema.VOICE_TARGET, Risk.WRITES, PEOPLE, section=SECTION, show=itemgetter("target"), runs="here")
async def target(
    voice: Voice,
    mux: Mux,
    caller: Caller,
    /,
    target: Annotated[str | None, Arg("A pane, or AI.", Ref("TARGET", is_pane=True), complete="ls")] = None,
    follow: Annotated[bool, Opt("Whichever pane has the focus.")] = False,
) -> schema.VoiceTarget:
    """Choose where speech goes, whatever pane has the keyboard. With no argument, print it."""
    if follow and target:
        raise UsageError("Give a target or --follow, not both.")
    if follow or (target or "").upper() == AI:
        await voice.dictation.point_at(None, "" if follow else AI)
    elif remote := voice.dictation.find_remote(target or ""):
        await voice.dictation.point_at(None, remote.place)
    elif target is not None:
        await voice.dictation.point_at(mux.tree.find(target, caller.pane))
    voice.publish()
    return {"target": voice.dictation.label(by_setting=True)}


@verb("dictate", Risk.RUNS, PEOPLE, section=None)
async def take_dictation(
    monitors: PaneMonitors, router: MessageRouter, caller: Caller, /, target: Target, text: _Said
) -> str:
    """Type what another host has heard into a program that is no agent, with no Enter."""
    monitor = await monitors.find(target, caller)
    if monitor.agent:
        raise RefusedError(f"An agent has just started in {monitor.pane.name!r}. Say it again.")
    return await dictation.dictate(router, caller, monitor, text)


@verb("voice say", Risk.RUNS, PEOPLE, section=SECTION)
async def say(
    voice: Voice,
    config: Config,
    caller: Caller,
    progress: Progress,
    /,
    text: Annotated[str, Arg("Plain text or Markdown. - reads standard input.", stdin=True)],
    out: Annotated[str | None, Opt("Write it to this sound file, and play nothing.", Ref("FILE"))] = None,
) -> schema.SpeechOutcome:
    """Speak a text, and return when it has been spoken. Code and Markdown marks are left out."""
    await config.reload()
    text = replace_surrogates(text)
    if out is not None:
        if not out.lower().endswith((".wav", ".flac", ".mp3", ".ogg")):
            raise UsageError("--out needs a name that ends in .wav, .flac, .mp3 or .ogg.")
        path = caller.path(out)
        await voice.speaker.save(text, path)
        return {"finished": True, "path": path}
    with ssh_device_note(caller, progress.tell):
        return {"finished": await voice.speaker.say(text), "path": None}


@verb(schema.VOICE_STOP, Risk.WRITES, EVERYONE, section=SECTION)
async def stop(voice: Voice, /) -> schema.SpeechStopped:
    """Stop speaking, and drop what waits to be spoken."""
    return {"stopped": voice.speaker.stop()}


@verb("voice transcribe", Risk.READS, PEOPLE, section=SECTION, show=itemgetter("text"))
async def transcribe(
    voice: Voice, config: Config, caller: Caller, /, file: SoundFile
) -> schema.VoiceTranscript:
    """Print the speech in a sound file."""
    await config.reload()
    path = await existing_file(caller, file)
    text = await (await voice.file_recognizer()).transcribe(path)
    return {"text": one_line(text, len(text))}


def _show_status(status: VoiceStatus) -> str:
    return table([(name, "yes" if value is True else value) for name, value in status.items() if value])


@verb("voice status", Risk.READS, EVERYONE, section=SECTION, show=_show_status, recorded=False)
async def status(voice: Voice, /) -> VoiceStatus:
    """Print whether the microphone is open, where speech goes, and what last went wrong."""
    return voice.status()


def _show_devices(found: list[AudioDevice]) -> str:
    rows = [(each["kind"], each["name"], "default" if each["default"] else "") for each in found]
    return table(rows) if rows else "No microphone or speaker was found."


@verb("voice devices", Risk.READS, PEOPLE, section=SECTION, show=_show_devices)
async def devices(supervisor: Supervisor, caller: Caller, progress: Progress, /) -> list[AudioDevice]:
    """List the microphones and speakers, for the settings `audio_input` and `audio_output`."""
    await trio.to_thread.run_sync(engine_requirements.require, "voice", "sounddevice")
    with ssh_device_note(caller, progress.tell):
        return await Worker("sound devices", SOUND_WORKER, supervisor, lambda: 0).run(LIST_DEVICES, {})
