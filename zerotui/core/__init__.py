"""What every feature shares: errors, verbs, the bus, settings, storage and the wire protocol."""
