"""This feature installs and serves pages that run in the browser and use zerotui through ``window.zero``."""
