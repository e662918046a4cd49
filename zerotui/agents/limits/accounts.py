"""This module tells which agents share an account, from their environments alone. It reads no login."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from zerotui.agents import cli_folders
from zerotui.agents.profile_paths import expand_path
from zerotui.text.strings import one_line

_OFF = ("", "0", "false", "no", "off")
_LABEL_LENGTH = 200


@dataclass(frozen=True)
class Account:
    """An account is what the agents of one profile, settings folder and endpoint share a quota on."""

    key: str  # stays the same across restarts, and holds nothing secret
    label: str = field(compare=False)  # such as `claude (~/.claude-work)`

    @property
    def profile_name(self) -> str:
        return self.key.rpartition(":")[0]


def account_of(profile_name: str, environment: Mapping[str, str]) -> Account:
    """Return the account that a CLI with this environment is on, by its ``variables_and_logins.toml``."""
    rule = cli_folders.account_rule(profile_name)
    pattern = rule.get("folder", "~")
    folder = _resolved(expand_path(pattern, environment))
    endpoints = {name: _endpoint(url) for name in rule.get("endpoints", ()) if (url := environment.get(name))}
    names = {name: value for name in rule.get("names", ()) if (value := environment.get(name))}
    switches = rule.get("switches", {})
    providers = [switches[name] for name in switches if environment.get(name, "").lower() not in _OFF]
    keys = [name for name in rule.get("keys", ()) if environment.get(name)]

    facts = json.dumps([folder, endpoints, names, providers, keys], sort_keys=True)
    key = f"{profile_name}:{hashlib.sha256(facts.encode()).hexdigest()[:16]}"

    details = [] if folder == _resolved(expand_path(pattern, {})) else [_from_home(folder)]
    details += [*providers, *names.values(), *(host for host, _ in endpoints.values())]
    if keys:
        details.append("own key")
    label = f"{profile_name} ({', '.join(details)})" if details else profile_name
    return Account(key, one_line(label, _LABEL_LENGTH))


def _resolved(folder: str) -> str:
    with suppress(OSError, ValueError):
        return os.path.normcase(os.path.realpath(folder))
    return folder


def _from_home(folder: str) -> str:
    home = _resolved(expand_path("~", {})) + os.sep
    return f"~{os.sep}{folder.removeprefix(home)}" if folder.startswith(home) else folder


def _endpoint(url: str) -> tuple[str, str]:
    """Return a URL's host and path, without its user, password or query. Only the host may be shown."""
    with suppress(ValueError):
        parts = urlsplit(url)
        # A password with a bare slash in it would pass for the host and port.
        if parts.hostname and url.count("@") == parts.netloc.count("@"):
            return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname, parts.path.rstrip("/")
    return "own endpoint", url.rpartition("@")[2].partition("?")[0]
