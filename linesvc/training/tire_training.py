"""Trains a line's model, from good tires alone if need be, and adds molds to it later."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from linesvc.domain.errors import InputError
from linesvc.domain.frame import Frame
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.training.curriculum import Curriculum
from linesvc.training.examples import Examples, chosen, own_features
from linesvc.training.judge_fitting import FOLDS, Fitted
from linesvc.training.judge_training import JudgeTraining
from linesvc.training.molds.appearance import MIN_TIRES
from linesvc.training.molds.survey import Survey
from linesvc.training.shelf import Shelf, ShelvedTire, temporary_shelf
from linesvc.training.synthetic.decal import Decal
from linesvc.vision.surface.candidates import Cues
from linesvc.vision.surface.judge import Judge, describe
from linesvc.vision.surface.model import Origin, SurfaceModel
from linesvc.vision.surface.mold import Mold
from linesvc.vision.surface.mold_library import MoldLibrary
from linesvc.vision.surface.residual import Comparison, compare

MIN_GOOD_TIRES = 30

_STANDS_OUT = -0.3


@dataclass(frozen=True)
class Training:
    """A model, the `molds` that are new in it, and how it did on tires that it had not seen.

    `too_few` has the tires of each mold that could not be learned. `damaged` has the good tires
    that were left out, with their scores. `unused` are defective ones on which nothing stood out.
    """

    model: SurfaceModel
    molds: list[Mold]
    too_few: list[list[ShelvedTire]]
    judged: int
    damaged: dict[ShelvedTire, float]
    synthetic_found: float | None = None
    unused: list[ShelvedTire] = field(default_factory=list)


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
        return train_on_tires(shelf, good, progress).model


def train_on_tires(
    shelf: Shelf,
    good: Sequence[ShelvedTire],
    progress: Progress,
    defective: Sequence[ShelvedTire] = (),
    close_ups: Sequence[Decal] = (),
    source: str = "",
) -> Training:
    good = _distinct(good)
    require_enough(len(good))
    survey, curriculum = Survey(good, progress), Curriculum(close_ups)
    real = _RealDefects(defective)
    known = _train_known(shelf, survey, curriculum, real)
    damaged = known.rejected if known else {}
    library = MoldLibrary(tuple(survey.molds(damaged)))

    training = JudgeTraining(shelf, good, curriculum.for_new_mold)
    for done, (tire, fold) in enumerate(_folds_by_mold(survey).items(), 1):
        training.add(tire, compare(tire.sidewall.read(), None), fold)
        progress("Teaching the general check", done, len(good) + 1)
    compared = known.scores if known else {}
    general = training.finish(lambda judge: real.examples(judge, None), damaged, compared)
    progress("Teaching the general check", len(good) + 1, len(good) + 1)
    damaged |= {tire: score for tire, score in general.rejected.items() if tire not in compared}

    origin = Origin(
        good=len(good) - len(damaged),
        defective=len(real.used),
        source=source,
        simulated=any(tire.simulated for tire in (*good, *defective)),
        mm_per_px=shelf.recipe.mm_per_px,
    )
    model = SurfaceModel(origin, general.judge, known.judge if known else None, library)
    unused = [tire for tire in defective if tire not in real.used]
    found = (known or general).found
    return Training(model, [*library.molds], survey.too_few, len(good), damaged, found, unused)


def add_molds(
    model: SurfaceModel, shelf: Shelf, good: Sequence[ShelvedTire], progress: Progress
) -> Training:
    """Learn the molds of the tires that the model does not explain yet. Its judges stay."""
    strangers = [tire for tire in _distinct(good) if not _is_explained(tire, model)]
    survey, judge = Survey(strangers, progress), model.known
    if judge:
        scores = {tire: _score(judge, comparison) for tire, comparison in survey.comparisons()}
        known: Fitted | None = Fitted(judge, scores, 1)
    else:
        known = _train_known(shelf, survey, Curriculum(), _RealDefects(()))
    damaged = known.rejected if known else {}
    molds = survey.molds(damaged)
    origin = model.origin.model_copy(
        update={
            "good": model.origin.good + sum(mold.tires for mold in molds),
            "simulated": model.origin.simulated or any(tire.simulated for tire in strangers),
        }
    )
    library = MoldLibrary((*model.library.molds, *molds))
    grown = replace(model, origin=origin, known=known.judge if known else None, library=library)
    return Training(grown, molds, survey.too_few, len(known.scores) if known else 0, damaged)


def require_enough(good_count: int) -> None:
    if good_count < MIN_GOOD_TIRES:
        raise InputError(
            f"training needs at least {MIN_GOOD_TIRES} different usable pictures of whole good "
            f"tires, and has {good_count}"
        )


class _RealDefects:
    """Nobody says where a tire's defect is: take its worst candidate, unless that looks sound."""

    def __init__(self, tires: Sequence[ShelvedTire]) -> None:
        self._tires = tires
        self.used: set[ShelvedTire] = set()

    def examples(self, judge: Judge, library: MoldLibrary | None) -> list[Examples]:
        """For the judge of known molds, given their `library`, or else for the general one."""
        found = []
        for tire in self._tires:
            sidewall = tire.sidewall.read()
            match = library.match(sidewall) if library else None
            if match or not library:
                features = own_features(compare(sidewall, match))
                scores = judge.scores(features)[0]
                if scores.max() > _STANDS_OUT:
                    kinds = enumerate(judge.kinds_of(features))
                    found += chosen(
                        features, [k if i == scores.argmax() else None for i, k in kinds]
                    )
                    self.used.add(tire)
        return found


def _train_known(
    shelf: Shelf, survey: Survey, curriculum: Curriculum, real: _RealDefects
) -> Fitted | None:
    tires = [tire for each in survey.groups if len(each.tires) >= MIN_TIRES for tire in each.tires]
    training = JudgeTraining(shelf, tires, curriculum.for_known_mold)
    for place, (tire, comparison) in enumerate(survey.comparisons()):
        training.add(tire, comparison, place % FOLDS)
    if not survey.members:
        return None
    return training.finish(lambda judge: real.examples(judge, MoldLibrary((*survey.members,))), ())


def _folds_by_mold(survey: Survey) -> dict[ShelvedTire, int]:
    """The general check meets molds that it never saw, so it is tried on such, if there are any."""
    molds = [*survey.members.values(), *survey.too_few]
    if len(molds) < 3 or max(map(len, molds)) > 0.6 * sum(map(len, molds)):
        molds = [[tire] for tires in molds for tire in tires]
    return {tire: place % FOLDS for place, tires in enumerate(molds) for tire in tires}


def _is_explained(tire: ShelvedTire, model: SurfaceModel) -> bool:
    sidewall = tire.sidewall.read()
    if not (model.known and (match := model.library.match(sidewall))):
        return False
    return _score(model.known, compare(sidewall, match)) <= model.known.thresholds.fused


def _score(judge: Judge, comparison: Comparison) -> float:
    cues = Cues(comparison.residual())
    return float(judge.verified_scores(cues, describe(cues, cues.candidates()))[0].max())


def _distinct(tires: Sequence[ShelvedTire]) -> list[ShelvedTire]:
    """Copies of one picture would pass for a mold that never varies."""
    return list({tire.checksum: tire for tire in tires}.values())
