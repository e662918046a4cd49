"""The watch: agents on its HUD and the assistant in its Chat, over Bluetooth Low Energy."""
