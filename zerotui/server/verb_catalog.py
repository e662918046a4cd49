"""The catalog finds verbs. The base's are always loaded, and a feature's when one of its commands is used."""

import re
from functools import cache, lru_cache
from importlib import import_module

from zerotui.agents.verbs import agentzero, inbox, launch, limits, messages, setup, wait_and_explain
from zerotui.errors import UsageError
from zerotui.mux.verbs import for_viewers, panes, read_and_key, splits, workspaces
from zerotui.remote import verbs as hosts
from zerotui.runtime.features import Feature, installed_features
from zerotui.runtime.verbs import Verb, verbs_in
from zerotui.server.verbs import hook, settings, status, trust
from zerotui.text.strings import suggestion

# In the help, the features' verbs stand between these two.
_ON_PANES = verbs_in(launch, panes, read_and_key, messages, wait_and_explain, hook, inbox, limits, setup)
_GENERAL = verbs_in(splits, workspaces, hosts, status, settings, trust, agentzero, for_viewers)
BASE_VERBS = _ON_PANES | _GENERAL

GROUPS = {
    "workspace": "Add, list and remove workspaces.",
    "host": "Work on other machines, through your own ssh.",
    "config": "Show and change settings.",
    "queue": "List and remove the messages that wait for agents.",
    "integrate": "Put zerotui's hooks and MCP server in a CLI's settings.",
    "skills": "Import the starter skills, and list an agent's.",
    **{name: text for feature in installed_features() for name, text in feature.commands.items() if text},
}
_OWNERS = {word: feature for feature in installed_features() for word in feature.commands}


def verbs_of(feature: Feature) -> dict[str, Verb]:
    return _verbs_in_modules(*map(feature.locate, feature.verbs))


@cache
def _verbs_in_modules(*names: str) -> dict[str, Verb]:
    return verbs_in(*map(import_module, names))


def every_verb() -> dict[str, Verb]:
    """Load all features' verbs, which is slow."""
    added = {name: verb for feature in installed_features() for name, verb in verbs_of(feature).items()}
    return _ON_PANES | added | _GENERAL


def _candidates(name: str) -> dict[str, Verb]:
    owner = _OWNERS.get(re.split("[ -]", name, maxsplit=1)[0])
    return verbs_of(owner) if owner else {}


def find_verb(name: str) -> Verb:
    if found := BASE_VERBS.get(name) or _candidates(name).get(name):
        return found
    raise UsageError(f"There is no verb {name!r}. {suggestion(name, every_verb())}")


@lru_cache(maxsize=256)
def starting_with(first_word: str) -> dict[str, Verb]:
    """Return the command line's verbs that have this first word."""

    def among(known: dict[str, Verb]) -> dict[str, Verb]:
        return {name: verb for name, verb in known.items() if verb.section and name.split()[0] == first_word}

    return among(BASE_VERBS) or among(_candidates(first_word))
