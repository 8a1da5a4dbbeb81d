"""Trains a line's model, from good tires alone if need be, and adds molds to it later."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from linesvc.domain.errors import InputError
from linesvc.domain.findings import OtherInk
from linesvc.domain.frame import Frame
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.files.scratch import scratch_folder
from linesvc.training.classifier_fitting import fit_classifier
from linesvc.training.examples import ByBand, Examples, Teacher
from linesvc.training.good_tires import KeptTire, distinct, keep
from linesvc.training.lights import require_lights, usual_lights_deg
from linesvc.training.molds.clustering import MIN_TIRES, Group, group_by_mold, signature_of_tire
from linesvc.training.molds.learning import (
    MOST_LEARNED,
    Comparison,
    compare,
    evenly,
    learn_mold,
    plainly,
)
from linesvc.training.parallel import in_parallel
from linesvc.training.synthetic.decal import Decal
from linesvc.training.threshold import tail_threshold
from linesvc.vision.arrays import Mask
from linesvc.vision.surface.classifier import Classifier, plain_search
from linesvc.vision.surface.model import InkKind, Origin, SurfaceModel
from linesvc.vision.surface.mold import Mold
from linesvc.vision.surface.recognition import MoldLibrary

_MOST_COMPARED = 400  # Tires. More would hardly move the classifier or its threshold.
_MOST_SEARCHED = 24
_SOUND = -1.0  # The score of sound rubber.
_STANDS_OUT = -0.3  # The least score at which a candidate is taken for a real defect.
_MOST_INK_KINDS = 200


@dataclass(frozen=True)
class Training:
    """A model, the tires of each mold that is new in it, and how it did out of fold.

    `too_few` has the tires of each mold that could not be learned. `damaged` has the good tires
    that were left out, with their scores. So many of those `scored` would be `rejected`.
    `unused` are defective ones on which nothing stood out.
    """

    model: SurfaceModel
    learned: dict[Mold, list[KeptTire]]
    too_few: list[list[KeptTire]]
    scored: int
    rejected: int
    damaged: dict[KeptTire, float]
    synthetic_found: float | None = None
    unused: list[KeptTire] = field(default_factory=list)


@dataclass(frozen=True)
class _Studied:
    """What is kept of one tire's comparison with its mold.

    If it `has_line` too bold along the ring, the line would reject it whatever its score.
    """

    tire: KeptTire
    examples: Examples
    other_ink: tuple[OtherInk, ...]
    has_line: bool

    @classmethod
    def of(cls, comparison: Comparison, mold: Mold, teacher: Teacher | None) -> "_Studied":
        aligned = comparison.aligned
        has_line = bool(comparison.lines.bolder_than(mold.cut_steps, mold.band_steps))
        return cls(aligned.tire, Examples.of(comparison, teacher), aligned.other_ink, has_line)


def train_from_good_frames(
    frames: Iterable[Frame], count: int, recipe: Recipe, progress: Progress
) -> SurfaceModel:
    """Train on `count` frames of good tires, passing over any that shows no whole tire."""
    with scratch_folder() as folder:
        good = []
        for number, frame in enumerate(frames, 1):
            with suppress(InputError):
                good.append(keep(f"frame {number}", frame, recipe, folder))
            progress("Reading tires", number, count)
        return train_on_tires(good, recipe, progress).model


def train_on_tires(
    good: Sequence[KeptTire],
    recipe: Recipe,
    progress: Progress,
    defective: Sequence[KeptTire] = (),
    close_ups: Sequence[Decal] = (),
    source: str = "",
) -> Training:
    good = distinct(good)
    require_enough(len(good))
    lights_deg = usual_lights_deg([*good, *defective])
    groups, too_few = _sorted_into_molds(good, progress)
    if not groups:
        raise InputError(
            f"no {MIN_TIRES} of the {len(good)} tires are of one mold: the most alike are "
            f"{max(map(len, too_few))}. Give {MIN_TIRES} or more of each mold"
        )
    compared = min(sum(len(each.tires) for each in groups), _MOST_COMPARED)
    teacher = Teacher(compared, close_ups, shape_too=bool(lights_deg))
    molds, studied = _study(groups, teacher, recipe, progress)
    inks, strange = _usual_inks(studied)

    progress("Fitting the classifier", 0, 1)
    examples, sound = [each.examples for each in studied], ~strange
    fitted = fit_classifier(examples, sound)
    sound &= fitted.scores <= _surely_damaged(fitted.classifier)
    real = dict(_real_defects(defective, MoldLibrary(tuple(molds)), fitted.classifier, recipe))
    if real or not sound.all():
        fitted = fit_classifier(examples, sound, [*real.values()])
        sound &= fitted.scores <= _surely_damaged(fitted.classifier)  # One may have hid its like.
    progress("Fitting the classifier", 1, 1)

    damaged = {each.tire: float(fitted.scores[n]) for n, each in enumerate(studied) if not sound[n]}
    learned = _without(damaged, fitted.classifier, molds, groups, recipe)
    kept = [tire for tire in good if tire not in damaged]
    origin = Origin(
        good=len(kept),
        defective=len(real),
        source=source,
        simulated=any(tire.facts.simulated for tire in (*good, *defective)),
        mm_per_px=recipe.mm_per_px,
        blur_mm=_blur_mm(kept),
        lights_deg=lights_deg,
    )
    library = MoldLibrary(tuple(learned))
    model = SurfaceModel(origin, library, fitted.classifier, inks, _search_threshold(kept, recipe))
    unused = [tire for tire in defective if tire not in real]
    rejected = _rejected(studied, ~sound | (fitted.scores > fitted.classifier.thresholds.fused))
    return Training(model, learned, too_few, len(studied), rejected, damaged, fitted.found, unused)


def add_molds(
    model: SurfaceModel, good: Sequence[KeptTire], recipe: Recipe, progress: Progress
) -> Training:
    """Learn the molds of the tires that the model does not explain yet. Its classifier stays."""
    classifier = model.classifier
    assert classifier, "only an outdated model has none"

    def is_explained(tire: KeptTire) -> bool:
        comparison = _compared(tire, model.library, recipe)
        return bool(
            comparison
            and Examples.of(comparison, None).score(classifier) <= classifier.thresholds.fused
        )

    good = distinct(good)
    require_lights(good, model.origin.lights_deg, "the model's tires")
    explained = in_parallel(is_explained, good, "Trying the known molds", progress)
    strangers = [tire for tire, known in zip(good, explained, strict=True) if not known]
    groups, too_few = _sorted_into_molds(strangers, progress)
    molds, studied = _study(groups, None, recipe, progress)
    inks, strange = _usual_inks(studied, model.inks)
    scores = [each.examples.score(classifier) for each in studied]
    damaged = {
        each.tire: score
        for each, score, odd in zip(studied, scores, strange, strict=True)
        if odd or score > _surely_damaged(classifier)
    }
    learned = _without(damaged, classifier, molds, groups, recipe)
    origin = model.origin.model_copy(
        update={
            "good": model.origin.good + sum(map(len, learned.values())),
            "simulated": model.origin.simulated or any(tire.facts.simulated for tire in strangers),
        }
    )
    library = MoldLibrary((*model.library.molds, *learned))
    grown = replace(model, origin=origin, library=library, inks=inks)
    rejected = _rejected(studied, strange | np.greater(scores, classifier.thresholds.fused))
    return Training(grown, learned, too_few, len(studied), rejected, damaged)


def with_names_kept(training: Training, before: Mapping[str, Sequence[KeptTire]]) -> Training:
    """Each mold takes the name of the one that most of its tires were kept for `before`."""
    name_of = {tire: name for name, tires in before.items() for tire in tires}
    free, learned = set(before), {}
    for mold, tires in training.learned.items():
        votes = Counter(name_of[tire] for tire in tires if name_of.get(tire) in free)
        name = votes.most_common(1)[0][0] if votes else mold.name
        free.discard(name)
        learned[replace(mold, name=name)] = tires
    return replace(
        training,
        model=replace(training.model, library=MoldLibrary(tuple(learned))),
        learned=learned,
    )


def require_enough(good_count: int) -> None:
    if good_count < MIN_TIRES:
        raise InputError(
            f"training needs at least {MIN_TIRES} different usable pictures of whole good "
            f"tires of one mold, and has {good_count}"
        )


def _sorted_into_molds(
    tires: Sequence[KeptTire], progress: Progress
) -> tuple[list[Group], list[list[KeptTire]]]:
    """The groups that are large enough to learn, and the tires of the others."""
    signatures = in_parallel(signature_of_tire, tires, "Finding the molds", progress)
    groups = group_by_mold(tires, np.array(signatures)) if tires else []
    too_few = [each.tires for each in groups if len(each.tires) < MIN_TIRES]
    return [each for each in groups if len(each.tires) >= MIN_TIRES], too_few


def _study(
    groups: Sequence[Group], teacher: Teacher | None, recipe: Recipe, progress: Progress
) -> tuple[list[Mold], list[_Studied]]:
    """Learn each group's mold, and take examples from its tires."""

    def study(group: Group) -> tuple[Mold, list[_Studied]]:
        mold, comparisons = learn_mold(group, recipe)
        learned = {each.aligned.tire for each in comparisons}
        more = evenly(
            [tire for tire in group.tires if tire not in learned], _MOST_COMPARED // len(groups)
        )
        library = MoldLibrary((mold,))
        others = filter(None, (_compared(tire, library, recipe) for tire in more))
        own_teacher = teacher and teacher.for_mold(comparisons)
        return mold, [
            _Studied.of(each, mold, own_teacher) for part in (comparisons, others) for each in part
        ]

    done = in_parallel(study, groups, "Learning the molds", progress)
    return [mold for mold, _ in done], [each for _, tires in done for each in tires]


def _rejected(studied: Sequence[_Studied], flagged: Mask) -> int:
    """How many of the tires the line would reject, of which these (n,) are `flagged` already."""
    return sum(each.has_line or bool(flag) for each, flag in zip(studied, flagged, strict=True))


def _without(
    damaged: Mapping[KeptTire, float],
    classifier: Classifier,
    molds: Sequence[Mold],
    groups: Sequence[Group],
    recipe: Recipe,
) -> dict[Mold, list[KeptTire]]:
    """Each mold with its sound tires. It is learned anew if damaged tires went into it.

    Not so for one alone that scores only a little too high. A mold hardly follows one odd tire, and
    often it is the only one whose lettering lay under a lamp, which the mold needs to have seen.
    """
    learned = {}
    for mold, group in zip(molds, groups, strict=True):
        sound = [tire for tire in group.tires if tire not in damaged]
        if len(sound) >= MIN_TIRES - 2:  # Two odd tires must not cost a mold of eight.
            scores = [
                damaged[each] for each in evenly(group.tires, MOST_LEARNED) if each in damaged
            ]
            clean = len(scores) < 2 and sum(scores) <= classifier.defect_score
            learned[mold if clean else learn_mold(Group(sound, group.plain), recipe)[0]] = sound
    return learned


def _usual_inks(
    studied: Sequence[_Studied], known: Sequence[InkKind] = ()
) -> tuple[tuple[InkKind, ...], np.ndarray]:
    """The kinds of ink that more than one tire shows, and which tires (n,) show other colors."""
    shown = [(index, ink) for index, each in enumerate(studied) for ink in each.other_ink]
    kinds, strange = [*known], np.zeros(len(studied), np.bool_)
    for index, ink in sorted(shown, key=lambda pair: -pair[1].size_mm):
        if any(kind.explains(ink) for kind in kinds):
            continue
        others = (InkKind.of(other) for where, other in shown if where != index)
        if len(kinds) < _MOST_INK_KINDS and any(kind.explains(ink) for kind in others):
            kinds.append(InkKind.of(ink))
        else:
            strange[index] |= ink.colored
    return tuple(kinds), strange


def _real_defects(
    tires: Sequence[KeptTire], library: MoldLibrary, classifier: Classifier, recipe: Recipe
) -> Iterator[tuple[KeptTire, ByBand]]:
    """Nobody says where a tire's defect is: take its worst candidate, unless that looks sound."""
    for tire in tires:
        if comparison := _compared(tire, library, recipe):
            features = Examples.of(comparison, None).own
            if (worst := classifier.scores(features)[0].max()) > _STANDS_OUT:
                pairs = zip(classifier.by_band, features, strict=True)
                yield tire, [each.rows(svms.scores(each)[0] >= worst) for svms, each in pairs]


def _surely_damaged(classifier: Classifier) -> float:
    """A good tire that scores a little too high is the one that there is most to learn from."""
    return (2 * classifier.thresholds.fused + classifier.defect_score) / 3


def _search_threshold(tires: Sequence[KeptTire], recipe: Recipe) -> float:
    """What the plain search must allow, were these tires of molds that the model does not know.

    It vouches for no tire. So where all good ones are strange to it, it may allow the strange.
    """
    search = plain_search()
    scores = in_parallel(
        lambda tire: Examples.of(plainly(tire, recipe), None).score(search),
        evenly(tires, _MOST_SEARCHED),
    )
    strangeness = max(float(np.median(scores)) - _SOUND, 0)
    allowed = strangeness + tail_threshold(np.array(scores) - strangeness, search.defect_score)
    return max(allowed, search.thresholds.fused)


def _blur_mm(tires: Sequence[KeptTire]) -> float:
    """What most of them stay under, since a soft edge is hard to measure."""
    return float(np.quantile([each.facts.tire.blur_mm for each in tires], 0.8))


def _compared(tire: KeptTire, library: MoldLibrary, recipe: Recipe) -> Comparison | None:
    sidewall = tire.sidewall()
    match = library.match(sidewall)
    return compare(tire, sidewall, match.grid, match.mold, recipe) if match else None
