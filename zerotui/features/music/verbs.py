"""These verbs name what is playing, or what is in a sound file."""

import math
from typing import Annotated

import trio
from pydantic import Field

from zerotui.audio.device_problems import ssh_device_note
from zerotui.audio.schema import DeviceNote
from zerotui.audio.verb_arguments import SECTION, SoundFile, existing_file
from zerotui.config.config_file import Config
from zerotui.errors import ZerotuiError
from zerotui.features.music import schema
from zerotui.features.music.schema import MusicChanged, MusicHeard, MusicLabel, MusicSpectrum, MusicUpdate
from zerotui.features.music.service import MUSIC_TAB, Music
from zerotui.features.music.settings import MusicSource
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Emit, Opt, Progress, Risk, verb
from zerotui.text.strings import table


def _show_item(item: MusicUpdate) -> str | None:
    return ", ".join(f"{each['label']} {each['score']:.0%}" for each in item.get("labels", ())) or None


@verb("music listen", Risk.READS, PEOPLE, section=SECTION, show=_show_item)
async def listen(
    music: Music,
    config: Config,
    bus: Bus,
    caller: Caller,
    emit: Emit,
    progress: Progress,
    /,
    source: Annotated[MusicSource | None, Opt("In place of the setting `music_source`.")] = None,
    seconds: Annotated[float | None, Opt("Stop after this long.", "SECONDS"), Field(gt=0)] = None,
    spectrum: Annotated[bool, Opt("Also print the 64 bands in dBFS as they change, as JSON.")] = False,
) -> None:
    """Print what is playing, every 1.5 s, until interrupted."""
    await config.reload()
    holder = object()
    extra = [MusicSpectrum] if spectrum else []
    try:
        with bus.subscribe(MusicChanged, MusicHeard, *extra, size=32) as events:
            with ssh_device_note(caller, progress.tell):
                await music.hold(holder, source)
            events.put(music.current)
            with trio.move_on_after(seconds or math.inf):
                async for event in events:
                    if music.current.problem and not (spectrum and music.current.source):
                        raise ZerotuiError(music.current.problem)
                    if not music.current.source:
                        return  # the Music tab has stopped it
                    if isinstance(event, MusicHeard):
                        await emit.send(MusicUpdate(labels=event.labels))
                    elif isinstance(event, MusicSpectrum):
                        await emit.send(MusicUpdate(bands=event.bands))
    finally:
        music.release(holder)


def _show_labels(labels: list[MusicLabel]) -> str:
    return table([(f"{each['score']:6.1%}", each["label"]) for each in labels])


@verb("music classify", Risk.READS, PEOPLE, section=SECTION, show=_show_labels)
async def classify(
    music: Music,
    config: Config,
    caller: Caller,
    /,
    file: SoundFile,
    top: Annotated[int, Opt("How many labels to print.", "N"), Field(ge=1, le=1000)] = 5,
) -> list[MusicLabel]:
    """Print the AudioSet labels that best fit a sound file."""
    await config.reload()
    return await music.classify(await existing_file(caller, file), top)


@verb(schema.SWITCH_MUSIC_TAB, Risk.READS, PEOPLE, section=None)
async def tab(
    music: Music, caller: Caller, /, listen: Annotated[bool, Opt("Whether it should listen.")]
) -> DeviceNote:
    """Start or stop the Music tab. It also stops when the last UI leaves."""
    if not listen:
        music.release_all()
        return {"note": None}
    with ssh_device_note(caller, lambda note: None) as note:
        await music.hold(MUSIC_TAB)
    return {"note": f"{music.current.problem} {note}".strip() or None}  # a narrow dock cuts the problem short
