"""Setting the clock of a scratch home's server and workers."""

from tests.support.home import Home

_PATCH = """
import pathlib, time
offset, real = pathlib.Path({path!r}), time.time
time.time = lambda: real() + float(offset.read_text())
"""


def set_ahead(home: Home, seconds: float) -> None:
    """Call it once before the server starts. Later calls take effect at once."""
    path, draft = home.root / "clock", home.root / "clock.new"
    draft.write_text(str(seconds))
    draft.replace(path)
    for program in ("zerotui.server", "zerotui.features.plans.worker"):
        home.patch(program, _PATCH.format(path=str(path)))
