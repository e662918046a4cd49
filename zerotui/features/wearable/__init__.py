"""This feature puts agents on a watch's HUD and the assistant in its Chat, over Bluetooth Low Energy."""
