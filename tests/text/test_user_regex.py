"""A user's pattern is refused if compiling it would stall the server."""

import pytest

from zerotui.text.user_regex import compile_pattern

pytestmark = pytest.mark.long


@pytest.mark.parametrize(
    ("pattern", "complaint"),
    [
        ("((a{1000}){1000}){1000}", "repeats more than"),
        ("a{99999999999999999999}", "repeats more than"),
        ("(" * 30 + "a" + ")+" * 30, "repeats more than"),
        ("a|" * 6000, "more than 10,000 characters"),
        ("(" * 3000, "not a regular expression"),
        ("(?V1)(?V0)", "not a regular expression"),
    ],
)
def test_a_pattern_that_would_stall_the_compiler_is_refused(pattern, complaint):
    with pytest.raises(ValueError, match=complaint):
        compile_pattern(pattern)


def test_large_ordinary_patterns_are_taken():
    uuid = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    assert compile_pattern(rf"^({uuid} ){{2}}[({{]\{{9999999}}x{{0,9999999}}").search(
        "01234567-0123-0123-0123-0123456789ab " * 2 + "({9999999}"
    )
