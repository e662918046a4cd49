"""Which endpoint the settings name for listening or for speaking."""

import importlib
from urllib.parse import urlsplit

from zerotui.core.errors import ZerotuiError
from zerotui.core.paths import Paths
from zerotui.llm import catalog, keys
from zerotui.llm.choosing import Choice, checked_address, checked_key


def endpoint(paths: Paths, setting: str, address: str, model: str, usual_model: str) -> Choice:
    """The key is the one kept for its host, and never AI mode's. Blocks."""
    if not address.strip():
        raise ZerotuiError(f"No endpoint is set. Set {setting} to one, such as https://api.openai.com/v1.")
    address = checked_address(address.strip(), setting).partition("/audio/")[0]
    importlib.import_module("zerotui.voice.endpoints")
    # A pulled model's name is left over from another engine.
    model = usual_model if model.strip().lower() in ("", *catalog.known()) else model.strip()
    key = checked_key(keys.key_for(paths.keys, urlsplit(address).netloc))
    return Choice("openai", model, base_url=address, key=key)
