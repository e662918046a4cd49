"""This module chooses the theme in force, and gives it to Textual."""

from collections.abc import Callable
from pathlib import Path

from textual.color import Color
from textual.theme import Theme as TextualTheme

from zerotui.config.themes import Theme, is_dark, load_themes
from zerotui.ui.outer_terminal.input_tokenizer import ColorReport


class Appearance:
    """The appearance is the theme in force, as the settings and the outer terminal's colours decide it."""

    def __init__(self, folder: Path, apply: Callable[[], None]) -> None:
        self.themes: dict[str, Theme] = {}
        self.problems: list[str] = []  # of the theme files, until they are told
        self._folder = folder
        self.apply = apply  # puts the theme in force
        self._wanted = ""
        self._outer_colors = ["#e5e5e5", "#000000"]  # until the terminal says otherwise

    def load(self, wanted: str) -> None:
        """Read the theme files again."""
        self.themes, self.problems = load_themes(self._folder)
        self._wanted = wanted.lower()

    def preview(self, name: str) -> None:
        self._wanted = name.lower()
        self.apply()

    def learn(self, report: ColorReport) -> None:
        self._outer_colors[report.background] = report.color
        self.apply()

    @property
    def theme(self) -> Theme:
        automatic = "dark" if is_dark(self._outer_colors[1]) else "light"
        return self.themes.get(self._wanted) or self.themes[automatic]

    @property
    def pane_colors(self) -> list[str]:
        """Return what default text and background really look like in a pane."""
        pairs = zip((self.theme.foreground, self.theme.background), self._outer_colors, strict=True)
        return [own if own.startswith("#") else outer for own, outer in pairs]


def textual_theme(theme: Theme) -> TextualTheme:
    def css(color: str) -> str:
        return color if color.startswith("#") else f"ansi_{color}"

    def tinted(color: str) -> str:
        """Return the surface with a tint of the colour. The terminal's own colours cannot be mixed."""
        if not (color.startswith("#") and theme.surface.startswith("#")):
            return css(theme.surface)
        return Color.parse(theme.surface).blend(Color.parse(color), 0.25).hex

    plain = theme.highlight == "default"
    variables = {
        "rule": css(theme.border),
        "muted": css(theme.muted),
        "highlight": css(theme.highlight),
        "highlight-style": "bold underline" if plain else "none",
        "surface": css(theme.surface),
        "warning-tint": tinted(theme.warning),
        "error-tint": tinted(theme.error),
        "ansi-background": css(theme.background),
        "ansi-foreground": css(theme.foreground),
        "input-cursor-background": css(theme.background),
        "input-cursor-foreground": css(theme.foreground),
        "input-cursor-text-style": "reverse",
        "input-selection-background": css(theme.primary if plain else theme.highlight),
        "input-selection-foreground": css(theme.foreground),
    }
    return TextualTheme(
        name=f"zerotui-{hash(theme) & 0xFFFFFFFF:x}",  # Textual only notices a theme whose name differs
        dark=theme.dark,
        ansi=not all(color.startswith("#") for color in (theme.background, theme.foreground, theme.surface)),
        primary=css(theme.primary),
        secondary=css(theme.primary),
        accent=css(theme.primary),
        success=css(theme.success),
        warning=css(theme.warning),
        error=css(theme.error),
        background=css(theme.background),
        foreground=css(theme.foreground),
        surface=css(theme.surface),
        panel=css(theme.surface),
        variables=variables,
    )
