"""A test can set the wall clock of a scratch home's server and workers."""

from tests.support import patches
from tests.support.home import Home

DAY = 86_400


class WallClock:
    """This clock starts at the true time. Make it before the server starts."""

    def __init__(self, home: Home) -> None:
        self._offset_file = home.root / "clock"
        self.set_ahead(0)
        programs = ("zerotui.server", "zerotui.features.plans.worker")
        home.inject(patches.shift_wall_clock, self._offset_file, into=programs)

    def set_ahead(self, seconds: float) -> None:
        """Put it this far from the true time, at once. Timers are not moved, as when a machine sleeps."""
        draft = self._offset_file.with_suffix(".new")
        draft.write_text(str(seconds))
        draft.replace(self._offset_file)
