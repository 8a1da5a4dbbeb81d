"""Training and scoring from picture files, for both close-ups and whole tires."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from linesvc.domain.errors import InputError
from linesvc.domain.progress import Progress, silent
from linesvc.domain.recipe import Recipe
from linesvc.files.pictures import read_frame
from linesvc.training.closeups.classifier import (
    Rows,
    describe_close_up,
    score_close_ups,
    split_by_group,
    train_on_close_ups,
)
from linesvc.training.closeups.model import CloseUpModel, Kind
from linesvc.training.datasets import Notify, Picture, classes_and_groups, read_each
from linesvc.training.evaluation.metrics import Scored
from linesvc.training.good_tires import KeptTire, keep
from linesvc.training.tire_training import train_on_tires
from linesvc.vision.burst import develop
from linesvc.vision.inspector import Inspector
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.surface.svm import Features, stack

_DETAIL_PX = 180

_Pictures = TypeVar("_Pictures", "CloseUps", "WholeTires")


@dataclass(frozen=True)
class CloseUps:
    """The readable pictures of a folder, with a row of features for each."""

    kind: Kind
    pictures: list[Picture]
    features: Features

    @classmethod
    def read(
        cls, pictures: Sequence[Picture], kind: Kind, progress: Progress, notify: Notify
    ) -> "CloseUps":
        read = dict(
            read_each(pictures, lambda _, f: describe_close_up(f.rgb(), kind), progress, notify)
        )
        _require_some(len(read))
        return cls(kind, list(read), stack(list(read.values())))

    def part(self, rows: Rows) -> "CloseUps":
        return CloseUps(self.kind, [self.pictures[row] for row in rows], self.features.rows(rows))

    def train(self, progress: Progress, source: str = "") -> CloseUpModel:
        defective, groups = classes_and_groups(self.pictures)
        return train_on_close_ups(self.features, defective, groups, self.kind, progress, source)

    def assess(self, others: "CloseUps") -> Iterator[Scored]:
        """Train on these, and score the others."""
        return others.score(self.train(silent))

    def score(self, model: CloseUpModel) -> Iterator[Scored]:
        scores = score_close_ups(self.features, model).T.tolist()
        for picture, (fused, hog, lbp) in zip(self.pictures, scores, strict=True):
            yield Scored(picture, fused, hog, lbp, model.svms.thresholds)


@dataclass(frozen=True)
class WholeTires:
    """The pictures of a folder that show a whole tire, with the sidewall of each."""

    recipe: Recipe
    pictures: list[Picture]
    tires: list[KeptTire]

    @classmethod
    def read(
        cls,
        pictures: Sequence[Picture],
        recipe: Recipe,
        folder: Path,
        progress: Progress,
        notify: Notify,
    ) -> "WholeTires":
        """The sidewalls go into the folder."""
        read = dict(
            read_each(
                pictures, lambda name, frame: keep(name, frame, recipe, folder), progress, notify
            )
        )
        _require_some(len(read))
        return cls(recipe, list(read), list(read.values()))

    def part(self, rows: Rows) -> "WholeTires":
        return WholeTires(
            self.recipe, [self.pictures[r] for r in rows], [self.tires[r] for r in rows]
        )

    def of_class(self, defective: bool) -> list[KeptTire]:
        pairs = zip(self.pictures, self.tires, strict=True)
        return [tire for picture, tire in pairs if picture.defective == defective]

    def assess(self, others: "WholeTires") -> Iterator[Scored]:
        """Train on these, and score the others."""
        training = train_on_tires(self.of_class(False), self.recipe, silent, self.of_class(True))
        return others.score(training.model, silent)

    def score(self, model: SurfaceModel, progress: Progress) -> Iterator[Scored]:
        """As the line would, from the frames themselves."""
        inspector = Inspector(self.recipe, model)
        for done, picture in enumerate(self.pictures, 1):
            frame = read_frame(picture.path)
            surface, found = (
                inspector.inspect(frame, frame.stated_size).surface,
                inspector.examination,
            )
            if not (surface and found):
                raise InputError(f"{picture.path}: the light is such that no surface is checked")
            worst = max(found.suspects)
            center = found.grid.to_picture(np.array([[worst.column, worst.row]], float))[0].tolist()
            detail = cv2.getRectSubPix(develop(frame).rgb, (_DETAIL_PX, _DETAIL_PX), center)
            _, hog, lbp = found.scores.max(axis=1).tolist()
            yield Scored(picture, surface.score, hog, lbp, found.thresholds, np.asarray(detail))
            progress("Scoring", done, len(self.tires))


def cross_validate(pictures: _Pictures, folds: int, progress: Progress) -> list[Scored]:
    """Score each picture with a model that saw nothing of its group, not even to tune."""
    scored: list[Scored] = []
    split = split_by_group(*classes_and_groups(pictures.pictures), folds)
    for done, (train, test) in enumerate(split):
        progress("Cross-validating", done, len(split))
        try:
            scored += pictures.part(train).assess(pictures.part(test))
        except InputError as error:
            raise InputError(f"with one of {folds} folds held out, {error}") from None
    progress("Cross-validating", len(split), len(split))
    return scored


def _require_some(count: int) -> None:
    if not count:
        raise InputError("none of the pictures can be used")
