"""This module finds the folder that a saved conversation works in, from its transcript."""

import glob
import os
from collections.abc import Mapping
from contextlib import suppress

from zerotui.agents import cli_folders
from zerotui.agents.profile import Profile
from zerotui.agents.profile_paths import expand_path
from zerotui.agents.record_format import ENTRY_ERRORS, format_of
from zerotui.mux.pane_record import SavedConversation


def own_folder(conversation: SavedConversation, profile: Profile, environment: Mapping[str, str]) -> str:
    """Return the folder, or nothing if it is not known. A CLI may have left the one that it started in."""
    rule = profile.transcript
    if not (rule and conversation.session and rule.format in cli_folders.files_called("session_folder.py")):
        return ""
    top, star, rest = expand_path(rule.files, {**environment, **conversation.variables}).partition("*")
    every_file = glob.escape(os.path.join(conversation.folder, top)) + star + rest
    with suppress(OSError, *ENTRY_ERRORS):
        files = glob.glob(format_of(rule.format).session_glob(every_file, conversation.session))
        latest = max(files, key=os.path.getmtime)
        folder: str = cli_folders.module_of(rule.format, "session_folder").session_folder(latest)
        if os.path.isabs(folder) and "\0" not in folder:
            is_same = os.path.realpath(folder) == os.path.realpath(conversation.folder)
            return conversation.folder if is_same else folder
    return ""
