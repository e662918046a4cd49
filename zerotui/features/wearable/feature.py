"""This module declares the wearable feature."""

from zerotui.runtime.features import Feature

FEATURE = Feature()
