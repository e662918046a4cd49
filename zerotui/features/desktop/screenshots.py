"""This module takes and saves screenshots."""

from datetime import datetime
from pathlib import Path

import xa11y
from PIL import Image

from zerotui.errors import ZerotuiError
from zerotui.features.desktop import window_lookup, x11
from zerotui.features.desktop.schema import Screenshot
from zerotui.features.desktop.window_data import Window

_LARGEST = 1920, 1080


def save(folder: Path, window: Window | None, *, color: bool, full: bool) -> Screenshot:
    region = window and window.rect
    if window_lookup.is_x11():
        region = (region or x11.screen()).within(x11.screen())
    if window and (window.state == "hidden" or not region):
        raise ZerotuiError(f"{window.label} is out of sight. Run `zerotui os activate {window.id}` first.")
    shot = xa11y.screenshot(region=tuple(region)) if window and region else xa11y.screenshot()
    image = Image.frombytes("RGBA", (shot.width, shot.height), shot.pixels).convert("RGB" if color else "L")
    if not full:
        image.thumbnail(_LARGEST)
    now = datetime.now()
    path = folder / f"{now.date()}" / f"{now:%H-%M-%S-%f}.png"
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    image.save(path)
    return {
        "ok": True,
        "path": str(path),
        "width": image.width,
        "height": image.height,
        "grayscale": not color,
    }
