"""These messages say that a device has gone. The server needs them too, since PortAudio can hang then."""

_REMEDY = "check that the sound server runs, and try again."
DEVICE_LOST = {
    "microphone": f"The microphone has gone. Plug it in, {_REMEDY}",
    "speaker": f"The speaker has gone. Plug it in, {_REMEDY}",
    "system": f"The system's output has gone. Choose a speaker, {_REMEDY}",
}
