"""Trains a model for whole tires, from good ones alone if need be."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.errors import InputError
from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.training.examples import (
    Examples,
    as_cracks,
    cracked_examples,
    fit_screen,
    sound_examples,
)
from linesvc.training.fitting import Setting, fit_graded_svm
from linesvc.training.sidewalls import Sidewall, temporary_shelf
from linesvc.training.threshold import tail_threshold
from linesvc.vision.surface.candidates import Candidates, find_candidates
from linesvc.vision.surface.cells import PAD_PX, count_cells
from linesvc.vision.surface.model import Kind, Origin, SurfaceModel, Thresholds
from linesvc.vision.surface.svm import Features, Floats, Svm, fuse, stack

MIN_GOOD_TIRES = 50

_FOLDS = 5
_MIN_PAINTED_FOUND = 0.3  # Below this the model would only seem to check.
_HOG_WEIGHT = 0.5
_SETTING = Setting(penalty=20, width=1.0)
_LENIENCE = 5  # Some painted cracks are beyond finding, and every good tile really is good.
# Shared among the tires, so that memory and fitting time do not grow with their number.
_SCREEN_TIRES = 20
_SOUND_EXAMPLES = 30_000
_PAINTINGS = 400
_MAX_PAINTINGS_A_TIRE = 4
_MAX_SOUND_A_TIRE = 72

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Training:
    """A model, and how it did out of fold on the good tires and on the cracks painted on them.

    `unused` are the defective tires on which nothing stood out.
    """

    model: SurfaceModel
    good_scores: Floats
    painted_found: float
    unused: tuple[Sidewall, ...]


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
    require_enough(len(good))
    folds = _assign_folds(good)
    rng = np.random.default_rng(0)
    screen = fit_screen([wall.strip() for wall in _spread(good, _SCREEN_TIRES)], rng)
    by_fold = _make_examples(good, folds, screen, rng, progress)
    painted = list(chain(*by_fold))
    real, unused = _find_real_defects(defective, painted, screen)

    scores = np.empty((3, len(good)), np.float32)
    crack_scores = []
    for fold, held_out in enumerate(by_fold):
        svms = _fit(list(chain(real, *by_fold[:fold], *by_fold[fold + 1 :])))
        crack_scores += [_margins(svms, e.features)[0] for e in held_out if e.targets.min() > 0]
        for index in np.flatnonzero(folds == fold).tolist():
            scores[:, index] = _margins(svms, _suspects(good[index], screen).features).max(axis=1)
            progress("Scoring good tires out of fold", index + 1, len(good))
    fused, hog, lbp = (tail_threshold(row) for row in scores)
    found = float(np.mean(np.concatenate(crack_scores) > fused))
    if found < _MIN_PAINTED_FOUND:
        raise InputError(
            f"a threshold that passes these good tires finds only {found:.0%} of painted cracks; "
            "take out any cracked tires, and check the focus and the light"
        )
    origin = Origin(
        good=len(good),
        defective=len(real),
        source=source,
        simulated=any(wall.simulated for wall in (*good, *defective)),
        mm_per_px=recipe.mm_per_px,
    )
    thresholds = Thresholds(fused=fused, hog=hog, lbp=lbp)
    svms = _fit(painted + real)
    model = SurfaceModel(Kind.WHOLE_TIRE, *svms, _HOG_WEIGHT, thresholds, origin, screen)
    return Training(model, scores[0], found, unused)


def require_enough(good_count: int) -> None:
    if good_count < MIN_GOOD_TIRES:
        raise InputError(
            f"training needs at least {MIN_GOOD_TIRES} usable pictures of whole good tires, "
            f"and has {good_count}"
        )


def score_sidewall(wall: Sidewall, model: SurfaceModel) -> tuple[Floats, Pixels]:
    """A tire's fused, HOG and LBP scores, and the strip around its worst tile."""
    cells = count_cells(wall.strip())
    candidates = find_candidates(cells, model.screen)
    margins = _margins((model.hog, model.lbp), candidates.features, model.hog_weight)
    left, top = candidates.lines[margins[0].argmax()].mean(axis=0).clip(0).astype(int)
    around = cells.pixels[top:, left:][: 2 * PAD_PX, : 2 * PAD_PX]
    return margins.max(axis=1), around[::-1].copy()  # Shoulder up, so that lettering reads.


def _assign_folds(good: Sequence[Sidewall]) -> NDArray[np.intp]:
    """Keep copies together, and neighbors, which are often one tire twice.

    A tire on both sides would score too well, and pull the threshold down.
    """
    order: dict[int, int] = {}
    ranks = np.array([order.setdefault(wall.checksum, len(order)) for wall in good], np.intp)
    if len(order) < _FOLDS:
        raise InputError(f"the good pictures are copies of only {len(order)}; use different tires")
    return ranks * _FOLDS // len(order)


def _make_examples(
    good: Sequence[Sidewall],
    folds: NDArray[np.integer],
    screen: Floats,
    rng: np.random.Generator,
    progress: Progress,
) -> list[list[Examples]]:
    """The examples of each fold."""
    sound_a_tire = min(_SOUND_EXAMPLES // len(good), _MAX_SOUND_A_TIRE)
    paintings = _spread(sorted([*range(len(good))] * _MAX_PAINTINGS_A_TIRE), _PAINTINGS)
    by_fold: list[list[Examples]] = [[] for _ in range(_FOLDS)]
    for index, (wall, fold) in enumerate(zip(good, folds.tolist(), strict=True)):
        strip = wall.strip()
        by_fold[fold].append(sound_examples(strip, screen, sound_a_tire, rng))
        for _ in range(paintings.count(index)):
            cracked = cracked_examples(strip, screen, rng)
            if cracked and cracked.targets.size:
                by_fold[fold].append(cracked)
        progress("Painting cracks", index + 1, len(good))
    return by_fold


def _find_real_defects(
    defective: Sequence[Sidewall], painted: list[Examples], screen: Floats
) -> tuple[list[Examples], tuple[Sidewall, ...]]:
    """Nobody says where a tire's defect is: take its worst tile, unless that looks sound."""
    if not defective:
        return [], ()
    svms = _fit(painted)
    found, unused = [], []
    for wall in defective:
        candidates = _suspects(wall, screen)
        fused = _margins(svms, candidates.features)[0]
        if fused.max() > -0.5:
            found.append(as_cracks(candidates, fused.argmax(keepdims=True)))
        else:
            unused.append(wall)
    return found, tuple(unused)


def _suspects(wall: Sidewall, screen: Floats) -> Candidates:
    return find_candidates(count_cells(wall.strip()), screen)


def _fit(examples: list[Examples]) -> tuple[Svm, Svm]:
    targets = np.concatenate([part.targets for part in examples])
    features = stack([part.features for part in examples])
    hog, lbp = (fit_graded_svm(rows, targets, _SETTING, _LENIENCE) for rows in features)
    return hog, lbp


def _margins(svms: tuple[Svm, Svm], tiles: Features, hog_weight: float = _HOG_WEIGHT) -> Floats:
    hog, lbp = svms[0].margins(tiles.hog), svms[1].margins(tiles.lbp)
    return np.stack([fuse(hog, lbp, hog_weight), hog, lbp])


def _spread(items: Sequence[_Item], count: int) -> list[_Item]:
    """At most `count` of the items, evenly spaced."""
    count = min(count, len(items))
    return [items[i * len(items) // count] for i in range(count)]
