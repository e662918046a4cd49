"""The Music tab draws the spectrum as bars."""

from zerotui.features.music.ui.spectrum_bars import bars


def test_all_bands_show_in_a_narrow_dock_too():
    bands = [-60] * 64
    bands[34], bands[63] = -3, -32
    assert [row[34] + row[63] for row in bars(bands, 64, 2)] == ["█ ", "██"]
    assert [row[17] + row[31] for row in bars(bands, 32, 2)] == ["⡇ ", "⡇⢸"]
