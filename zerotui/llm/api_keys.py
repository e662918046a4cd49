"""``keys.toml`` holds API keys by host name, so that a key goes to no other address."""

import sys
from pathlib import Path

from zerotui.errors import ZerotuiError
from zerotui.platform.user_files import parse_toml, read_text, replace_file

_FORM = 'Write entries as: "api.example.com" = "KEY"'


def _read(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    if sys.platform != "win32" and path.stat().st_mode & 0o077:
        raise ZerotuiError(f"Other users can read {path}. Run: chmod 600 {path}")
    text = read_text(path)
    try:
        return {host.lower(): key for host, key in _flat(parse_toml(text, path)).items()}
    except ZerotuiError:  # whose words may quote a key
        raise ZerotuiError(f"{path} is not valid TOML. {_FORM}") from None


def _flat(table: dict[str, object], prefix: str = "") -> dict[str, str]:
    """Join nested tables into dotted names, since a host name written without quotes is a dotted key."""
    found: dict[str, str] = {}
    for name, value in table.items():
        found |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: str(value)}
    return found


def key_for(path: Path, host: str) -> str:
    return _read(path).get(host.lower(), "")


def save(path: Path, host: str, key: str) -> None:
    """Store a key. An empty one removes the entry."""
    import tomlkit  # slow to load, and seldom needed

    entries = {name: value for name, value in {**_read(path), host.lower(): key}.items() if value}
    replace_file(path, tomlkit.dumps(entries).encode())
