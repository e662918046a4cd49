"""The catalogue knows the folder of models, and the names that they go by.

A download lies at OWNER/REPOSITORY/FILE in it, and a link to a person's own file at local/FILE.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from zerotui.errors import UsageError, ZerotuiError
from zerotui.text.strings import suggestion

PARTIAL = ".part"
_ON_THE_HUB = re.compile(
    r"(?:(?:https://)?(?:huggingface|hf)\.co/)?(\w[\w.-]*/\w[\w.-]*)/(?:(?:resolve|blob)/main/)?([^?]+)(?:\?.*)?"
)


@dataclass(frozen=True)
class ModelSource:
    """A source says where a model's files can be downloaded."""

    repository: str
    files: list[str]
    about: str = ""
    engine: str = "llama.cpp"
    site: str = ""  # where its files lie, if not on the hub
    megabytes: int = 0  # roughly


@dataclass(frozen=True)
class ModelFile:
    """This is one file in the folder of models, which may be half downloaded."""

    name: str
    place: str  # in the folder
    path: Path

    @property
    def is_partial(self) -> bool:
        return self.path.suffix == PARTIAL


@cache
def known() -> dict[str, ModelSource]:
    entries = tomllib.loads(Path(__file__).with_name("models.toml").read_text(encoding="utf-8"))
    return {name: ModelSource(**entry) for name, entry in entries.items()}


def source_of(given: str) -> ModelSource:
    if source := known().get(given.lower()):
        return source
    found = _ON_THE_HUB.fullmatch(given)
    file = unquote(found[2]) if found else ""
    if not found or not all(re.fullmatch(r"[^.\\\0][^\\\0]*", part) for part in file.split("/")):
        raise UsageError(
            f"{given!r} is no file, model name or OWNER/REPOSITORY/FILE. {suggestion(given.lower(), known())}"
        )
    if found[1] == "rhasspy/piper-voices" and file.endswith(".onnx"):
        return ModelSource(found[1], [file, f"{file}.json"], engine="piper")
    return ModelSource(found[1], [file])


def unpacked(file: Path) -> Path:
    """Return the folder for what an engine makes of a file that it cannot load as it is."""
    return file.with_name(f".{file.stem}.unpacked")


def stored(folder: Path) -> list[ModelFile]:
    names = {f"{each.repository}/{file}": name for name, each in known().items() for file in each.files}
    found = []
    for path in sorted(folder.rglob("[!.]*")):
        place = path.relative_to(folder).as_posix().removesuffix(PARTIAL)
        if not path.is_dir() and "/." not in place:
            found.append(ModelFile(names.get(place) or place.rpartition("/")[2], place, path))
    return found


def named(folder: Path, name: str) -> list[ModelFile]:
    """Return the stored files of one model."""
    wanted = (name.casefold(), name.casefold() + ".gguf")
    found = [
        each for each in stored(folder) if each.name.casefold() in wanted or each.place.casefold() in wanted
    ]
    if name.lower() not in known() and len(places := dict.fromkeys(each.place for each in found)) > 1:
        raise UsageError(f"{name!r} could be several models. Use one of: {', '.join(places)}")
    return found


def check_gguf(path: Path) -> None:
    try:
        with path.open("rb") as file:
            is_gguf = file.read(4) == b"GGUF"
    except OSError as error:
        raise ZerotuiError(f"Cannot read {path}: {error.strerror}. See `zerotui models ls`.") from None
    if not is_gguf:
        raise ZerotuiError(f"{path} is not a GGUF model. `zerotui models pull` downloads one.")


def link(folder: Path, path: Path) -> Path:
    """Adopt a person's file where it lies."""
    place = folder / "local" / path.name.lstrip(".")
    if path.suffix.lower() == ".gguf":
        check_gguf(path)
    if place.exists() and not place.samefile(path):
        raise ZerotuiError(
            f"Another file is already called {place.name}. Run `zerotui models rm` on it first."
        )
    if not place.exists():
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            place.unlink(missing_ok=True)  # a link whose file has gone
            place.symlink_to(path.resolve())
        except OSError as error:  # Windows allows links only in Developer Mode
            raise ZerotuiError(
                f"Cannot make the link {place}: {error.strerror}. "
                "Give the file's path in a setting instead, such as llm_model."
            ) from None
    return place
