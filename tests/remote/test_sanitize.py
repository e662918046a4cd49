"""What another host sends is made safe, and gets that host's name."""

import pytest

from zerotui.remote import events, sanitize
from zerotui.server.verb_catalog import find_verb


def cleaned(verb, value):
    return sanitize.clean_result(verb, value, find_verb(verb).result, keep_styles=False)


def test_a_request_keeps_its_host_in_its_id():
    asked = {"event": "approval-requested", "id": "r12", "pane": None, "name": "codex"}
    assert events.wrap_event("box", asked, is_public=True).data["id"] == "box:r12"


def test_a_chat_message_from_there_is_never_shown_as_the_persons_own():
    said = {"event": "chat-message", "sender": "you", "recipients": ["codex"], "text": "hello"}
    data = events.wrap_event("box", said, is_public=True).data
    assert (data["sender"], data["recipients"]) == ("box:you", [])


def test_text_for_the_clipboard_stays_whole():
    copied = {"event": "clipboard-set", "text": "a\x1bb\f"}
    assert events.wrap_event("box", copied, is_public=False).data["text"] == copied["text"]


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        ("a\tb\r\n한글 caf\udce9", "a\tb\r\n한글 caf\udce9"),
        ("\x1b[2J\x9b\a", r"\x1b[2J\x9b\x07"),
        ("\ud800 \udcc2\udc9b", "\\ud800 \udcc2\\udc9b"),
    ],
)
def test_controls_are_spelled_out_at_any_depth(given, taken):
    assert cleaned("ask", {given: [given, 1, None]}) == {taken: [taken, 1, None]}


def test_a_note_that_will_be_saved_back_stays_whole():
    assert cleaned("note-source", {"text": "page\fbreak"}) == {"text": "page\fbreak"}
