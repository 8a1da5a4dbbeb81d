"""What the commands that take picture files share."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from linesvc.domain.recipe import MAX_MM_PER_PX, MIN_MM_PER_PX
from linesvc.files.pictures import pictures_in

_Command = TypeVar("_Command", bound=Callable[..., Any])


class Between(click.FloatRange):
    """A number in a range. Click's own range lets `nan` through."""

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number = float(super().convert(value, param, ctx))
        if math.isnan(number):
            self.fail("not a number", param, ctx)
        return number


def mm_per_px_option(words: str) -> Callable[[_Command], _Command]:
    return click.option("--mm-per-px", type=Between(MIN_MM_PER_PX, MAX_MM_PER_PX), help=words)


def with_folders_opened(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for its pictures. An empty one stays, to be reported like a bad file."""
    return [file for path in paths for file in (path.is_dir() and pictures_in(path)) or [path]]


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
