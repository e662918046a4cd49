"""This feature links a watch to zerotui over Bluetooth."""
