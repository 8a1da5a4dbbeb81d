"""What the commands that take picture files share."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import click

from linesvc.cli._options import FiniteRange
from linesvc.cli._output import note, print_json
from linesvc.domain.errors import InputError
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import MAX_MM_PER_PX, MIN_MM_PER_PX, Recipe
from linesvc.domain.text import printable
from linesvc.files.pictures import pictures_in, read_frames

_Command = TypeVar("_Command", bound=Callable[..., Any])


def mm_per_px_option(words: str) -> Callable[[_Command], _Command]:
    return click.option("--mm-per-px", type=FiniteRange(MIN_MM_PER_PX, MAX_MM_PER_PX), help=words)


def given_scale(recipe: Recipe, option: float | None) -> float | None:
    """The scale that the user has stated: by --mm-per-px, or else in the recipe."""
    return option or (recipe.mm_per_px if "mm_per_px" in recipe.model_fields_set else None)


def at_scale(recipe: Recipe, mm_per_px: float | None) -> Recipe:
    return recipe.model_copy(update={"mm_per_px": mm_per_px or recipe.mm_per_px})


def with_folders_opened(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for its pictures. An empty one stays, to be reported like a bad file."""
    return [file for path in paths for file in (path.is_dir() and pictures_in(path)) or [path]]


def readable_frames(paths: Iterable[Path], as_json: bool) -> Iterator[tuple[Path, Frame]]:
    """Name each file that cannot be read in its turn, and fail the command after the last."""
    errors: list[InputError] = []
    for path in paths:
        named = len(errors)
        yield from read_frames([path], errors.append)
        for error in errors[named:]:
            note(f"Error: {printable(str(error))}")
            if as_json:
                print_json({"file": str(path), "error": str(error)})
    if errors:
        raise click.exceptions.Exit(1)


class OverlayNames:
    """Inputs from several folders may share a name, and Windows ignores its case."""

    def __init__(self, folder: Path, kind: str, inputs: Iterable[Path]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._kind = folder, kind
        here = folder.resolve()
        self._taken = {path.name.casefold() for path in inputs if path.resolve().parent == here}

    def path_for(self, picture: Path) -> Path:
        """A path that no other overlay of this run has, nor any input."""
        stem = picture.stem.encode(errors="replace")[:200].decode(errors="ignore")
        name, copy = f"{stem}.{self._kind}.png", 1
        while name.casefold() in self._taken:
            copy += 1
            name = f"{stem}.{self._kind}-{copy}.png"
        self._taken.add(name.casefold())
        return self._folder / name
