"""Training and scoring from picture files, for both close-ups and whole tires."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from linesvc.domain.errors import InputError
from linesvc.domain.progress import Progress, silent
from linesvc.domain.recipe import Recipe
from linesvc.training.closeups.classifier import (
    Rows,
    describe_close_up,
    score_close_ups,
    split_by_group,
    train_on_close_ups,
)
from linesvc.training.datasets import Notify, Picture, classes_and_groups, read_each
from linesvc.training.evaluation.metrics import Metrics, Scored
from linesvc.training.sidewalls import Shelf, Sidewall
from linesvc.training.tire_training import Training, score_sidewall, train_on_sidewalls
from linesvc.vision.surface.model import Kind, SurfaceModel
from linesvc.vision.surface.svm import Features, stack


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

    def train(self, progress: Progress, source: str = "") -> SurfaceModel:
        defective, groups = classes_and_groups(self.pictures)
        return train_on_close_ups(self.features, defective, groups, self.kind, progress, source)

    def score(self, model: SurfaceModel, progress: Progress) -> Iterator[Scored]:
        scores = score_close_ups(self.features, model).T.tolist()
        for picture, (fused, hog, lbp) in zip(self.pictures, scores, strict=True):
            yield Scored(picture, fused, hog, lbp, model.thresholds)


@dataclass(frozen=True)
class WholeTires:
    """The pictures of a folder that show a whole tire, with the sidewall of each."""

    recipe: Recipe
    pictures: list[Picture]
    walls: list[Sidewall]

    @classmethod
    def read(
        cls, pictures: Sequence[Picture], shelf: Shelf, progress: Progress, notify: Notify
    ) -> "WholeTires":
        read = dict(read_each(pictures, shelf.add, progress, notify))
        _require_some(len(read))
        return cls(shelf.recipe, list(read), list(read.values()))

    def part(self, rows: Rows) -> "WholeTires":
        pictures, walls = [self.pictures[row] for row in rows], [self.walls[row] for row in rows]
        return WholeTires(self.recipe, pictures, walls)

    def of_class(self, defective: bool) -> list[Sidewall]:
        """A group's pictures come side by side, since training folds keep neighbors together."""
        pairs = sorted(zip(self.pictures, self.walls, strict=True), key=lambda pair: pair[0].group)
        return [wall for picture, wall in pairs if picture.defective == defective]

    def training(self, progress: Progress, source: str = "") -> Training:
        good, defective = self.of_class(False), self.of_class(True)
        return train_on_sidewalls(good, defective, self.recipe, progress, source)

    def train(self, progress: Progress) -> SurfaceModel:
        return self.training(progress).model

    def score(self, model: SurfaceModel, progress: Progress) -> Iterator[Scored]:
        for done, (picture, wall) in enumerate(zip(self.pictures, self.walls, strict=True), 1):
            scores, detail = score_sidewall(wall, model)
            fused, hog, lbp = scores.tolist()
            yield Scored(picture, fused, hog, lbp, model.thresholds, detail)
            progress("Scoring", done, len(self.walls))


def cross_validate(pictures: CloseUps | WholeTires, folds: int, progress: Progress) -> Metrics:
    """Score each picture with a model that saw nothing of its group, not even to tune."""
    scored: list[Scored] = []
    split = split_by_group(*classes_and_groups(pictures.pictures), folds)
    for done, (train, test) in enumerate(split):
        progress("Cross-validating", done, len(split))
        try:
            model = pictures.part(train).train(silent)
        except InputError as error:
            raise InputError(f"with one of {folds} folds held out, {error}") from None
        scored += pictures.part(test).score(model, silent)
    progress("Cross-validating", len(split), len(split))
    return Metrics(scored)


def _require_some(count: int) -> None:
    if not count:
        raise InputError("none of the pictures can be used")
