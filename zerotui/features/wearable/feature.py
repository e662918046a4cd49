"""This module declares the wearable feature."""

from zerotui.core.features import Feature

FEATURE = Feature()
