"""Sorts the frames that the station kept of unknown molds, for a person to have learned."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from linesvc.config import Settings
from linesvc.domain.errors import InputError
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.files.pictures import read_frame
from linesvc.records.evidence_files import NEW_MOLD_SHELF, evidence_root, frames_in
from linesvc.training.good_tires import KeptTire, keep
from linesvc.training.molds.clustering import MIN_TIRES, group_by_mold, signature_of_tire
from linesvc.training.molds.learning import MOST_LEARNED
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.surface.relief import Signature

_MOST_FRAMES = 1500  # Five days of them, at the most that the station keeps.


@dataclass(frozen=True)
class WaitingMold:
    """`tires` are the first of its `count`, each named by its result ID."""

    tires: tuple[KeptTire, ...]
    count: int

    @property
    def key(self) -> str:
        return self.tires[0].name

    @property
    def can_be_learned(self) -> bool:
        return self.count >= MIN_TIRES


class WaitingMolds:
    """`molds` has the one with the most tires first. Each frame is read once, into `folder`."""

    def __init__(self, folder: Path) -> None:
        self.molds: list[WaitingMold] = []
        self._folder = folder
        self._recipe: Recipe | None = None
        self._model: SurfaceModel | None = None
        self._read: dict[Path, tuple[KeptTire, Signature] | None] = {}
        self._unknown: dict[KeptTire, bool] = {}
        self._sorted: list[KeptTire] = []

    def update(self, settings: Settings, model: SurfaceModel | None, progress: Progress) -> None:
        if settings.recipe != self._recipe:
            self._recipe, self._read, self._unknown = settings.recipe, {}, {}
        if model is not self._model:
            self._model, self._unknown = model, {}
        shelf = evidence_root(settings.station.data_dir) / NEW_MOLD_SHELF
        frames = sorted(path for day in shelf.glob("*/") for path in frames_in(day))
        paths, waiting = frames[-_MOST_FRAMES:], {}
        for done, path in enumerate(paths):
            if path not in self._read:
                progress("Reading tires", done, len(paths))
                self._read[path] = self._kept(path, settings.recipe)
            if (read := self._read[path]) and self._is_unknown(read[0]):
                waiting[read[0]] = read[1]
        if [*waiting] != self._sorted:
            groups = group_by_mold([*waiting], np.array([*waiting.values()])) if waiting else []
            molds = (WaitingMold(tuple(g.tires[:MOST_LEARNED]), len(g.tires)) for g in groups)
            self.molds, self._sorted = sorted(molds, key=lambda each: -each.count), [*waiting]

    def _kept(self, path: Path, recipe: Recipe) -> tuple[KeptTire, Signature] | None:
        with suppress(InputError):  # It has expired meanwhile, or shows no whole tire.
            result_id = unquote(path.stem.partition("-")[2])
            tire = keep(result_id, read_frame(path), recipe, self._folder)
            return tire, signature_of_tire(tire)
        return None

    def _is_unknown(self, tire: KeptTire) -> bool:
        """The frames of a mold stay on the shelf after it was learned."""
        if tire not in self._unknown:
            self._unknown[tire] = not (self._model and self._model.library.match(tire.sidewall()))
        return self._unknown[tire]
