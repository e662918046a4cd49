"""Features tell each other here whether they have the microphone open."""


class MicrophoneUse:
    """This service says whether the microphone is open for something other than speech."""

    is_open_for_music = False
