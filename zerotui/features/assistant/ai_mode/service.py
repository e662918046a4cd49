"""The server has one AI mode, with one conversation and one queue of requests."""

from zerotui.features.assistant.ai_mode.dock_display import DockDisplay
from zerotui.features.assistant.ai_mode.mode import AiMode
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.history import ChatHistory
from zerotui.features.assistant.office import Office
from zerotui.features.assistant.request_queue import RequestQueue
from zerotui.runtime.services import BackgroundService


class AiModeQueue(RequestQueue, BackgroundService):
    """This service takes requests for AI mode, and shows its work in the dock."""

    def __init__(self, office: Office, display: DockDisplay) -> None:
        super().__init__(AiMode(office, Conversation("", "", ChatHistory())), display)
