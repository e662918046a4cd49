"""This package holds what voice and music share: devices, sound files, and finding libraries and models."""
