"""The Windows tests, which are seldom run, know which modules are for POSIX alone."""

from tests.support import needs
from tests.windows.test_imports import POSIX_ONLY


def test_the_list_names_each_module_that_refuses_windows():
    package = needs.ROOT / "zerotui"
    refusing = [
        path for path in package.rglob("*.py") if '\nassert sys.platform != "win32"' in path.read_text()
    ]
    assert {".".join(path.relative_to(package).with_suffix("").parts) for path in refusing} == POSIX_ONLY
