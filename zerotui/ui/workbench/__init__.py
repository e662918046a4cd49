"""The workbench's screens. All but the Notes tab load at their first use."""
