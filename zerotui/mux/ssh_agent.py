"""Panes get one path for SSH_AUTH_SOCK: a symlink that follows the person from login to login."""

import logging
import os
import sys
from collections.abc import Mapping
from pathlib import Path

log = logging.getLogger(__name__)

_VARIABLE = "SSH_AUTH_SOCK"


class SshAgentLink:
    """This keeps a symlink pointing at the SSH agent of the login that is in use."""

    def __init__(self, link: Path) -> None:
        self._link = link

    def follow(self, environment: Mapping[str, str]) -> None:
        """Lead to this login's agent, if it has one. Windows' agent is a service at a fixed name."""
        socket = environment.get(_VARIABLE, "")
        if sys.platform == "win32" or not (os.path.isabs(socket) and os.path.exists(socket)):
            return
        # A login inside a pane has the link itself, or perhaps a link of its own to that.
        if socket == str(self._link) or os.path.realpath(socket) == os.path.realpath(self._link):
            return
        draft = self._link.with_suffix(".new")
        try:
            draft.unlink(missing_ok=True)
            draft.symlink_to(socket)
            draft.replace(self._link)
        except OSError as error:
            log.warning("Cannot point %s at the SSH agent: %s", self._link, error.strerror)

    def for_pane(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Return the variable that names the symlink.

        With no agent anywhere the variable stays unset, since many start-up files then start one.
        """
        if not os.path.exists(self._link):
            self.follow(environment)
        return {_VARIABLE: str(self._link)} if os.path.exists(self._link) else {}

    def in_place_of(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Return the variable that names the symlink, if that stands for this caller's agent.

        A pane gets no keys that its caller cannot use.
        """
        own = environment.get(_VARIABLE)
        if not own:
            return {}
        linked = self.for_pane(environment)
        is_another = os.path.exists(own) and os.path.realpath(own) != os.path.realpath(self._link)
        # Each SSH login has a socket of its own, which leads to the same keys and ends with the login.
        return {} if is_another and "SSH_CONNECTION" not in environment else linked
