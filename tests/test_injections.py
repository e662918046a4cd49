"""The tests' own way to change deadlines and to inject faults reaches its programs, or fails."""

import psutil
import pytest

from tests.support import patches
from tests.support.home import Home
from tests.support.injections import Injections


def test_a_deadline_that_the_source_lacks_is_refused(home):
    with pytest.raises(AssertionError, match="no deadline 'teatime'"):
        home.set_deadlines(teatime=1)


def test_an_injection_that_no_program_ran_fails_the_test(tmp_path):
    injections = Injections(tmp_path)
    injections.add(patches.pretend_next_protocol, [], ["zerotui.server"])
    with pytest.raises(AssertionError, match="no program started"):
        injections.check()


def test_an_injection_whose_target_is_gone_ends_the_program_and_fails_the_test(tmp_path):
    home = Home(tmp_path)
    home.inject(patches.hide_modules, "zerotui.gone")
    assert home.attempt("server", "start").returncode != 0
    with pytest.raises(AssertionError, match=r"there is no module zerotui\.gone"):
        home.tear_down()


@pytest.mark.long
def test_both_reach_a_server_that_ssh_starts(home, box):
    box.inject(patches.pretend_version, "99.0.0")
    box.set_deadlines(host_return=7)
    home.run(*box.adding())
    status = box.json("status")
    assert status["version"] == "99.0.0"
    assert psutil.Process(status["pid"]).environ()["ZEROTUI_DEADLINE_HOST_RETURN"] == "7"
