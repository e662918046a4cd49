"""These helpers load and edit a settings file with no server."""

import trio

from zerotui.config.config_file import Config
from zerotui.runtime.bus import Bus


def loaded(folder, text: str | None = None) -> Config:
    """The settings of a server that starts now."""
    config = Config(folder / "config.toml", Bus(), folder / "last-settings.json")
    return edited(config, text)


def edited(config: Config, text: str | None) -> Config:
    if text is not None:
        config.path.write_text(text)
    trio.run(config.reload)
    return config
