"""The sidewalls of many frames, kept on disk so that memory does not grow with their number."""

import pickle
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from linesvc.domain.errors import InputError
from linesvc.domain.expectation import TireSize
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.files.pictures import read_frame
from linesvc.training.datasets import Picture
from linesvc.vision.marks import find_marks
from linesvc.vision.surface.sidewall import Sidewall, read_sidewall
from linesvc.vision.tire import find_tire
from linesvc.vision.tire.scale import has_plausible_size

_LEAST_COVERAGE = 0.5

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Stored(Generic[_Item]):
    """Something of our own making, in a folder that only this user can write to."""

    file: Path

    def read(self) -> _Item:
        item: _Item = pickle.loads(self.file.read_bytes())
        return item


@dataclass(frozen=True)
class ShelvedTire:
    """Copies of one picture have the same `checksum`."""

    name: str
    checksum: int
    simulated: bool
    size_mm: tuple[float, float]
    stated_size: TireSize | None
    coverage: float
    sidewall: Stored[Sidewall]


class Shelf:
    """Takes about 1.5 MB of a temporary folder for each tire."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self._folder = folder
        self.recipe = recipe
        self._count = 0

    def add(self, name: str, frame: Frame) -> ShelvedTire:
        """Keep a frame's sidewall, or raise an `InputError` if it shows no whole one."""
        rgb = frame.rgb()
        tire = find_tire(rgb, self.recipe)
        if tire is None:
            raise InputError(f"{name}: no tire found")
        if tire.clipped:
            raise InputError(f"{name}: the tire is cut off by the edge of the picture")
        if not has_plausible_size(tire, self.recipe):
            raise InputError(
                f"{name}: at {self.recipe.mm_per_px:g} mm per pixel the tire would be "
                f"{tire.diameter_mm:.0f} mm across; give the scale with --mm-per-px or --config"
            )
        # Every mark is left out, since it may be right for a product with other stamps.
        sidewall = read_sidewall(rgb, tire, find_marks(rgb, tire, self.recipe))
        if sidewall.coverage < _LEAST_COVERAGE:
            raise InputError(f"{name}: most of the sidewall is covered, too dark or too bright")
        return self.add_sidewall(name, sidewall, frame.simulated, frame.stated_size)

    def add_sidewall(
        self, name: str, sidewall: Sidewall, simulated: bool, stated_size: TireSize | None = None
    ) -> ShelvedTire:
        checksum, size_mm = zlib.crc32(sidewall.pixels.tobytes()), sidewall.grid.size_mm
        stored = self.store(sidewall)
        return ShelvedTire(
            name, checksum, simulated, size_mm, stated_size, sidewall.coverage, stored
        )

    def store(self, item: _Item) -> Stored[_Item]:
        self._count += 1
        file = self._folder / str(self._count)
        file.write_bytes(pickle.dumps(item))
        return Stored(file)


@contextmanager
def temporary_shelf(recipe: Recipe) -> Iterator[Shelf]:
    with tempfile.TemporaryDirectory(prefix="linesvc-train-") as folder:
        yield Shelf(Path(folder), recipe)


def show_whole_tires(pictures: Sequence[Picture], recipe: Recipe) -> bool:
    """Whether most of a sample of the pictures show a whole tire, which no close-up does."""
    sample = pictures[:: len(pictures) // 7 + 1]
    whole = 0
    for picture in sample:
        with suppress(InputError):
            tire = find_tire(read_frame(picture.path).rgb(), recipe)
            whole += tire is not None and not tire.clipped
    return whole > len(sample) / 2
