"""This module declares the wearable feature."""

from zerotui.runtime.features import Autostart, Feature

FEATURE = Feature(
    needs=("assistant", "costs", "voice"),
    order=130,
    commands={"watch": "Show agents on a watch, and talk to the assistant through it."},
    settings=("settings:WatchSettings",),
    autostart=(Autostart("service:Wearable", settings=("watch_device",)),),
    overview=("Beyond the terminal", "watch", "A Bluetooth watch"),
)
