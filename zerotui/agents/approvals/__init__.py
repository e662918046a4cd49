"""This package answers agents' dialogs, notifies the desktop, and checks permissions."""
