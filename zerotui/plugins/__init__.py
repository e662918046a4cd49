"""Pages that run in the browser and use zerotui through ``window.zero``."""
