"""This module is the line that a request is typed on, with its history and completion."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from zerotui.errors import ZerotuiError
from zerotui.features.assistant.chat.server_call import call
from zerotui.features.assistant.coder import input_history
from zerotui.features.assistant.schema import LIST_CONVERSATIONS, ChatOpening
from zerotui.text.redaction import remember, secrets_in
from zerotui.text.strings import one_line


class _Completer(Completer):
    """This completer offers commands as they are typed, and the workspace's paths on Tab."""

    def __init__(self, chat: ChatOpening) -> None:
        self._chat = chat
        self._paths = PathCompleter(
            get_paths=lambda: [chat["flags"]["root"]], file_filter=lambda path: one_line(path) == path
        )

    def _sessions(self) -> list[str]:
        with suppress(ZerotuiError):
            return [each["id"] for each in call(LIST_CONVERSATIONS, root=self._chat["flags"]["root"])]
        return []

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        before = document.text_before_cursor
        word = document.get_word_before_cursor(WORD=True)
        for name, usage, about in self._chat["commands"]:
            if before.startswith("/") and name.startswith(before.lower()):
                yield Completion(name, -len(before), display_meta=about)
            elif complete_event.completion_requested and before.lower() == f"{name} {word.lower()}":
                known = self._sessions() if "ID" in usage else re.findall("[a-z]+", usage)
                yield from (Completion(each, -len(word)) for each in known if each.startswith(word.lower()))
        if complete_event.completion_requested and not before.startswith("/"):
            for found in self._paths.get_completions(Document(word.lstrip("@`'\"(")), complete_event):
                slash = "/" if found.display_text.endswith("/") else ""
                yield Completion(found.text + slash, display=found.display)


class _Redacted(FileHistory):
    """In this history file each request is redacted, and names its conversation."""

    def __init__(self, path: str, chat: ChatOpening) -> None:
        super().__init__(path)
        self._path = Path(path)
        self._chat = chat
        remember(secrets_in(os.environ))

    def store_string(self, string: str) -> None:
        with suppress(OSError):  # a full disk must not end the chat
            input_history.append(self._path, self._chat["flags"]["session"], string)


def _history(chat: ChatOpening) -> History:
    with suppress(OSError):
        if path := chat["history"]:
            Path(path).touch(mode=0o600)
            return _Redacted(path, chat)
    return InMemoryHistory()


def reader(chat: ChatOpening) -> Callable[[], str]:
    """Return the function that reads a request. It follows the chat's flags as commands replace them."""
    keys = KeyBindings()

    @keys.add("escape", "enter")
    def _(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    editor: PromptSession[str] = PromptSession(
        [("ansicyan bold", "> ")],
        history=_history(chat),
        auto_suggest=AutoSuggestFromHistory(),
        completer=_Completer(chat),
        key_bindings=keys,
        prompt_continuation="  ",
        reserve_space_for_menu=4,
        enable_suspend=os.name == "posix",
    )
    return editor.prompt
