"""The sidewalls of many frames, kept on disk so that memory does not grow with their number."""

import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from linesvc.domain.errors import InputError
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.files.pictures import read_frame
from linesvc.training.datasets import Picture
from linesvc.vision.marks import find_marks
from linesvc.vision.surface.strip import Strip, sidewall_strip
from linesvc.vision.tire import find_tire
from linesvc.vision.tire.scale import has_plausible_size

_MAX_MASKED_SHARE = 0.5


@dataclass(frozen=True)
class Sidewall:
    """Copies of one picture have the same `checksum`."""

    name: str
    checksum: int
    simulated: bool
    file: Path

    def strip(self) -> Strip:
        with np.load(self.file) as arrays:
            return Strip(arrays["pixels"], arrays["masked"])


class Shelf:
    """Takes about 1 MB of a temporary folder for each tire."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self._folder = folder
        self.recipe = recipe
        self._count = 0

    def add(self, name: str, frame: Frame) -> Sidewall:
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
        strip, _ = sidewall_strip(rgb, tire, find_marks(rgb, tire, self.recipe))
        if strip.masked.mean() > _MAX_MASKED_SHARE:
            raise InputError(f"{name}: most of the sidewall is covered, too dark or too bright")
        self._count += 1
        file = self._folder / f"{self._count}.npz"
        np.savez(file, pixels=strip.pixels, masked=strip.masked)
        return Sidewall(name, zlib.crc32(strip.pixels.tobytes()), frame.simulated, file)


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
