"""The runtime is what every service is built on: verbs, the bus, tasks, workers and the store."""
