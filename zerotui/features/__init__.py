"""Each folder here is one feature, which its ``feature.py`` declares."""
