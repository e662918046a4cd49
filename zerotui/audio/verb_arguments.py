"""The verbs of voice and music share this help section and this sound file argument."""

import os
from typing import Annotated

import trio

from zerotui.errors import ZerotuiError
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import Arg, Ref

SECTION = "Voice and music"
SoundFile = Annotated[str, Arg("WAV, FLAC, MP3 or Ogg, at any rate and with any channels.", Ref("FILE"))]


async def existing_file(caller: Caller, file: str) -> str:
    path = caller.path(file)
    if not await trio.to_thread.run_sync(os.path.isfile, path):
        raise ZerotuiError(f"There is no file {path}. Name a WAV, FLAC, MP3 or Ogg file.")
    return path
