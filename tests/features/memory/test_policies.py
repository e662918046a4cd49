"""A person's policies change the shipped ones entry by entry, and a mistake in them is safe."""

import pytest

from zerotui.features.memory import policies


def test_policies_are_overridden_entry_by_entry_and_none_opens_the_gate(tmp_path):
    (tmp_path / "policies").mkdir()
    (tmp_path / "policies" / "injection.json").write_text('{"max_items": 2, "max_chars": "many"}')
    text = '[Retrieval]\nTop_K = 9\nrecall_statuses = ["candidate"]\ntopk = 1\n[axes.types]\ntip = "Tip"\n'
    (tmp_path / "policies.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    rules = (source := policies.PolicyFiles(tmp_path)).current()
    assert (rules["retrieval"]["top_k"], rules["retrieval"]["recall_statuses"]) == (9, ["active", "verified"])
    assert (rules["injection"]["max_items"], rules["injection"]["max_chars"]) == (2, 1400)
    assert len(rules["axes"]["types"]) == 7
    for problem, words in zip(
        source.problems, ("whole number", "Did you mean 'top_k'", "only active"), strict=True
    ):
        assert words in problem


@pytest.mark.parametrize("text", ['[external_write]\nenabled = "no"', "[external_write]\nenabled = False"])
def test_a_mistake_in_the_policies_publishes_nothing(tmp_path, text):
    (tmp_path / "policies.toml").write_text(text)
    assert policies.PolicyFiles(tmp_path).current()["external_write"]["enabled"] is False
