"""The installer puts this very zerotui on another host, so that the versions match."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path

import trio

from zerotui import __version__
from zerotui.config.setting_types import HostSettings
from zerotui.errors import ZerotuiError
from zerotui.platform.paths import shipped
from zerotui.remote import ssh
from zerotui.text.strings import one_line

_BUNDLED = ("themes", "skills", "examples/voice-note")
_WHEEL = "Wheel-Version: 1.0\nGenerator: zerotui\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
# One line with no quote mark or backslash, so that any login shell passes it to sh.
_SCRIPT = (
    'set -e; d="$HOME/.local/share/zerotui"; w="$d/zerotui-{version}-py3-none-any.whl"; '
    'mkdir -p "$d" "$HOME/.local/bin"; cat > "$w"; PATH="$PATH:/opt/homebrew/bin:/usr/local/bin"; '
    "for p in python3 python3.13 python3.12 python3.11 none; do "
    '$p -c "import sys; sys.exit(sys.version_info < (3, 11))" 2>/dev/null && break; done; '
    'if [ $p = none ]; then echo "It has no Python 3.11 or later. Install one there" >&2; exit 1; fi; '
    '$p -m venv "$d/venv" >&2; cd "$d"; '
    'pip="venv/bin/python -m pip install -q --disable-pip-version-check"; '
    '$pip "$w"; $pip --force-reinstall --no-deps "$w"; rm "$w"; '
    'z="$HOME/.local/bin/zerotui"; [ -L "$z" ] || [ ! -e "$z" ] || mv "$z" "$z.before-$(date +%s)"; '
    'ln -sf "$d/venv/bin/zerotui" "$z"; venv/bin/zerotui server restart'
)


def _files() -> Iterator[tuple[str, bytes]]:
    package = Path(__file__).parents[1]
    places = {"zerotui": package} | {f"zerotui/{name}": shipped(name) for name in _BUNDLED}
    found = {
        f"{place}/{path.relative_to(folder).as_posix()}": path
        for place, folder in places.items()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    yield from ((name, path.read_bytes()) for name, path in found.items())
    about = f"zerotui-{__version__}.dist-info"
    for name in ("METADATA", "entry_points.txt"):
        yield f"{about}/{name}", (metadata.distribution("zerotui").read_text(name) or "").encode()
    yield f"{about}/WHEEL", _WHEEL.encode()


def wheel() -> bytes:
    """Build a wheel from the installed files, since the source that they came from may have gone."""
    buffer = io.BytesIO()
    record = f"zerotui-{__version__}.dist-info/RECORD"
    lines = [f"{record},,\n"]
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in _files():
            archive.writestr(name, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            lines.append(f"{name},sha256={digest},{len(data)}\n")
        archive.writestr(record, "".join(lines))
    return buffer.getvalue()


async def install(name: str, host: HostSettings, environment: Mapping[str, str]) -> None:
    data = await trio.to_thread.run_sync(wheel)
    command = ssh.command_line(host, f"sh -c '{_SCRIPT.format(version=__version__)}'", environment)
    done = await trio.run_process(
        command, stdin=data, capture_stdout=True, capture_stderr=True, env=environment, check=False
    )
    errors = done.stderr.decode(errors="replace")
    if done.returncode == ssh.SSH_FAILED:
        raise ssh.failure(name, host, done.returncode, errors)
    if done.returncode:
        lines = "\n".join(one_line(line) for line in errors.strip().splitlines()[-12:])
        raise ZerotuiError(f"Installing on {name} failed:\n{lines}")
