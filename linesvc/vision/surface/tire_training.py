"""Trains a model for whole tires, from good ones alone if need be."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from linesvc.errors import InputError
from linesvc.pictures import Frame
from linesvc.progress import Progress
from linesvc.recipe import Recipe
from linesvc.vision.surface.cells import count_cells
from linesvc.vision.surface.examples import cracked_examples, fit_screen, sound_examples, stack
from linesvc.vision.surface.fitting import Setting, fit_svm
from linesvc.vision.surface.model import Kind, Origin, SurfaceModel, Thresholds
from linesvc.vision.surface.sidewalls import Sidewall, temporary_shelf
from linesvc.vision.surface.suspects import SUSPECTS, find_suspects
from linesvc.vision.surface.svm import Features, Floats, Svm, fuse
from linesvc.vision.surface.threshold import tail_threshold

MIN_GOOD_TIRES = 50
MAX_TIRES = 5000

_FOLDS = 5
_HOG_WEIGHT = 0.5
_SETTING = Setting(penalty=10, width=0.6)
# Shared among the tires, so that memory and fitting time do not grow with their number.
_SCREEN_TIRES = 20
_SOUND_EXAMPLES = 16_000
_PAINTINGS = 400
_MAX_PAINTINGS_A_TIRE = 4

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Training:
    """`good_scores` are out of fold. `unused` are defective tires on which nothing stood out."""

    model: SurfaceModel
    good_scores: Floats
    unused: tuple[Sidewall, ...]


@dataclass(frozen=True)
class _Examples:
    features: Features
    defective: bool
    fold: int


def train_from_good_frames(
    frames: Iterable[Frame], count: int, recipe: Recipe, progress: Progress
) -> SurfaceModel:
    """Train on `count` frames of good tires, passing over any that shows no whole tire."""
    with temporary_shelf(recipe) as shelf:
        good = []
        for number, frame in enumerate(frames, 1):
            with suppress(InputError):
                good.append(shelf.add(f"frame {number}", frame))
            progress("Unwrapping sidewalls", number, count)
        return train_on_sidewalls(good, (), recipe, progress).model


def train_on_sidewalls(
    good: Sequence[Sidewall],
    defective: Sequence[Sidewall],
    recipe: Recipe,
    progress: Progress,
    source: str = "",
) -> Training:
    if len(good) < MIN_GOOD_TIRES:
        raise InputError(
            f"training needs at least {MIN_GOOD_TIRES} usable pictures of whole good tires, "
            f"and has {len(good)}"
        )
    rng = np.random.default_rng(0)
    screen = fit_screen([wall.strip() for wall in _spread(good, _SCREEN_TIRES)], rng)
    # Neighbors in a folder are often alike, or one tire twice: keep them in one fold.
    folds = np.arange(len(good)) * _FOLDS // len(good)
    examples = _make_examples(good, folds, screen, rng, progress)
    real, unused = _find_real_defects(defective, examples, screen)
    examples += real

    scores = np.empty((3, len(good)), np.float32)
    for fold in range(_FOLDS):
        svms = _fit([part for part in examples if part.fold != fold])
        for index in np.flatnonzero(folds == fold):
            scores[:, index] = _margins(svms, _suspects(good[index], screen)).max(axis=1)
            progress("Scoring good tires out of fold", int(index) + 1, len(good))
    fused, hog, lbp = (tail_threshold(row) for row in scores)
    origin = Origin(
        good=len(good),
        defective=len(real),
        source=source,
        simulated=any(wall.simulated for wall in (*good, *defective)),
        mm_per_px=recipe.mm_per_px,
    )
    thresholds = Thresholds(fused=fused, hog=hog, lbp=lbp)
    model = SurfaceModel(Kind.WHOLE_TIRE, *_fit(examples), _HOG_WEIGHT, thresholds, origin, screen)
    return Training(model, scores[0], unused)


def score_sidewall(wall: Sidewall, model: SurfaceModel) -> Floats:
    """A tire's fused, HOG and LBP scores."""
    margins = _margins((model.hog, model.lbp), _suspects(wall, model.screen), model.hog_weight)
    return np.asarray(margins.max(axis=1))


def _make_examples(
    good: Sequence[Sidewall],
    folds: NDArray[np.integer],
    screen: Floats,
    rng: np.random.Generator,
    progress: Progress,
) -> list[_Examples]:
    sound_a_tire = min(max(_SOUND_EXAMPLES // len(good), 2), 2 * SUSPECTS)
    painted = _spread(sorted([*range(len(good))] * _MAX_PAINTINGS_A_TIRE), _PAINTINGS)
    examples = []
    for index, (wall, fold) in enumerate(zip(good, folds.tolist(), strict=True)):
        strip = wall.strip()
        examples.append(_Examples(sound_examples(strip, screen, sound_a_tire, rng), False, fold))
        for _ in range(painted.count(index)):
            if cracked := cracked_examples(strip, screen, rng):
                examples.append(_Examples(cracked, True, fold))
        progress("Painting cracks", index + 1, len(good))
    return examples


def _find_real_defects(
    defective: Sequence[Sidewall], examples: list[_Examples], screen: Floats
) -> tuple[list[_Examples], tuple[Sidewall, ...]]:
    """Nobody says where a tire's defect is: take its worst tile, unless that looks sound."""
    if not defective:
        return [], ()
    svms = _fit(examples)
    found, unused = [], []
    for wall in defective:
        features = _suspects(wall, screen)
        fused = _margins(svms, features)[0]
        if fused.max() > -0.5:
            worst = Features(*(rows[[fused.argmax()]] for rows in features))
            found.append(_Examples(worst, True, fold=_FOLDS))
        else:
            unused.append(wall)
    return found, tuple(unused)


def _suspects(wall: Sidewall, screen: Floats) -> Features:
    return find_suspects(count_cells(wall.strip()), screen).features


def _fit(examples: list[_Examples]) -> tuple[Svm, Svm]:
    hog, lbp = stack([part.features for part in examples])
    defective = np.concatenate([np.full(len(e.features.hog), e.defective) for e in examples])
    return fit_svm(hog, defective, _SETTING), fit_svm(lbp, defective, _SETTING)


def _margins(svms: tuple[Svm, Svm], tiles: Features, hog_weight: float = _HOG_WEIGHT) -> Floats:
    hog, lbp = svms[0].margins(tiles.hog), svms[1].margins(tiles.lbp)
    return np.stack([fuse(hog, lbp, hog_weight), hog, lbp])


def _spread(items: Sequence[_Item], count: int) -> list[_Item]:
    """At most `count` of the items, evenly spaced."""
    count = min(count, len(items))
    return [items[i * len(items) // count] for i in range(count)]
