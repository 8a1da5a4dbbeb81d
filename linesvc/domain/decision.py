"""Compares findings with the expectation. Pure, and written so that doubt never passes."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

from linesvc.domain import faults
from linesvc.domain.burst import light_name
from linesvc.domain.expectation import Expectation, ExpectedMark
from linesvc.domain.faults import FaultError
from linesvc.domain.findings import Findings, Flaw, LampTrouble, Light, Mark, Shot, Tire
from linesvc.domain.phrases import all_of, joined, remarked, say
from linesvc.domain.recipe import LightLimits, Recipe, Shape
from linesvc.domain.repairs import Defect, covers
from linesvc.domain.surface import NewMold, SurfaceMode, SurfacePolicy, SurfaceState
from linesvc.domain.surface_wording import describe_coverage, describe_surface
from linesvc.domain.tire_size import may_be_its_height, size_flaw
from linesvc.domain.values import Judgment, Reason, Verdict
from linesvc.domain.wording import (
    UNCERTAIN_WEAR,
    describe_error,
    describe_mark,
    describe_other_ink,
    name_of,
    spoken,
)

_MOST_BLUR_MM = 0.7  # The deviation of the blur up to which marks are graded well,
_MOST_BLUR_PX = 1.7  # unless pixels are so coarse that any lens has more.


# From the closest likeness to the loosest, so that a near miss never takes an exact match's mark.
_LIKENESSES: tuple[Callable[[ExpectedMark, Mark], bool], ...] = (
    lambda wanted, mark: mark.color == wanted.color and mark.shape == wanted.shape,
    lambda wanted, mark: mark.color == wanted.color,
    lambda wanted, mark: mark.shape == wanted.shape,
)


def judge(
    findings: Findings, expectation: Expectation, recipe: Recipe, surface: SurfacePolicy
) -> Judgment:
    """Give the verdict with all its reasons."""
    if obstacles := list(obstacles_to_judging(findings, expectation, recipe, surface)):
        return uninspected(obstacles)
    defects, accepted = defects_of(findings, expectation, recipe, surface), expectation.accepted
    reasons = tuple(dict.fromkeys(defect.reason for defect in defects))
    wrong = joined("; ", (defect.words for defect in defects))
    if defects and not (accepted and covers(accepted, findings, defects)):
        return Judgment(Verdict.REJECT, reasons, wrong)
    extra = [mark for defect in defects for mark in defect.marks]
    parts = [describe_mark(mark) for mark in findings.marks if mark not in extra]
    parts = [*(parts or [say("no marks, as expected")]), *describe_other_ink(findings.other_ink)]
    if Reason.SURFACE_DEFECT not in reasons:
        checked = findings.surface and surface.applied_to(findings.surface)
        parts.append(describe_surface(checked, surface.mode))
    if defects and accepted:
        parts.append(say("accepted by {name}: {findings}", name=accepted.by, findings=wrong))
    return Judgment(Verdict.PASS, (), joined(", ", parts))


def defects_of(
    findings: Findings, expectation: Expectation, recipe: Recipe, surface: SurfacePolicy
) -> list[Defect]:
    """Everything that is wrong with a tire, whether somebody has accepted it or not."""
    defects = [
        *_size_defects(findings, expectation, recipe, surface.mode),
        *mark_defects(findings.marks, expectation, recipe),
    ]
    checked = findings.surface and surface.applied_to(findings.surface)
    if surface.mode is SurfaceMode.ENFORCE and checked and checked.defective:
        defects.append(Defect(Reason.SURFACE_DEFECT, describe_surface(checked)))
    return defects


def mark_defects(found: Sequence[Mark], expectation: Expectation, recipe: Recipe) -> list[Defect]:
    """Everything that is wrong with a tire's marks."""
    return [
        *_mark_defects(found, expectation.marks, recipe),
        *_angle_defects(found, expectation, recipe),
    ]


def uninspected(errors: Sequence[FaultError]) -> Judgment:
    """The judgment on a tire that these faults kept the station from judging."""
    reasons = (error.fault.reason or Reason.INSPECTION_FAILED for error in errors)
    words = (describe_error(error) for error in errors)
    return Judgment(Verdict.UNINSPECTED, tuple(dict.fromkeys(reasons)), joined("; ", words))


def obstacles_to_judging(
    findings: Findings, expectation: Expectation, recipe: Recipe, surface: SurfacePolicy
) -> Iterator[FaultError]:
    """Yield each fault of the station that would make a verdict on the tire a guess."""
    for wanted in expectation.marks:
        if wanted.color not in recipe.inks:
            yield FaultError(
                faults.MES_BAD_REPLY, say("the recipe has no ink '{color}'", color=wanted.color)
            )
    if not _finite(findings):
        yield FaultError(faults.INSPECTION_FAILED, say("a measurement is not a number"))
    elif error := (
        lamp_fault(findings.shots)
        or light_fault(findings.light, recipe.light, findings.tire is not None)
    ):
        yield error
    elif findings.tire is None:
        yield FaultError(faults.BELT_NO_TIRE)
    elif findings.tire.touching:
        yield FaultError(faults.BELT_TIRES_TOUCH)
    elif findings.tire.clipped:
        yield FaultError(faults.BELT_TIRE_CLIPPED)
    elif findings.surface and findings.surface.mold in (surface.other_side_molds or ()):
        yield FaultError(faults.BELT_UPSIDE_DOWN, say("mold {name}", name=findings.surface.mold))
    elif any(Flaw.TOO_FEW_PIXELS in mark.flaws for mark in findings.marks):
        yield FaultError(faults.CAMERA_TOO_COARSE)
    elif error := focus_fault(findings.tire):
        yield error
    elif any(may_be_its_height(mark, findings.tire, recipe) for mark in findings.marks):
        yield FaultError(faults.MES_NO_WIDTH)
    elif findings.unread_ink:
        yield FaultError(faults.SURFACE_UNCHECKED, say("more ink than can be read in time"))
    elif surface.mode is SurfaceMode.ENFORCE and (error := _surface_fault(findings, surface)):
        yield error


def focus_fault(tire: Tire) -> FaultError | None:
    """Blur must not read as wear."""
    if is_blurred(tire.blur_mm, tire.mm_per_px):
        return FaultError(
            faults.CAMERA_OUT_OF_FOCUS, say("blurred by {pixels:.1f} pixels", pixels=tire.blur_px)
        )
    return None


def is_blurred(blur_mm: float, mm_per_px: float) -> bool:
    return blur_mm > max(_MOST_BLUR_MM, _MOST_BLUR_PX * mm_per_px)


def _surface_fault(findings: Findings, policy: SurfacePolicy) -> FaultError | None:
    surface = findings.surface and policy.applied_to(findings.surface)
    if surface and not surface.sharp:
        return FaultError(
            faults.CAMERA_OUT_OF_FOCUS, say("less sharp than when the model was trained")
        )
    if surface is None or not surface.seen:
        return FaultError(faults.SURFACE_UNCHECKED, describe_coverage(surface))
    if surface.state is not SurfaceState.UNCHECKED:
        return None
    if surface.only_lacks_a_mold:
        return None if policy.new_mold is NewMold.RELEASE else FaultError(faults.SURFACE_NEW_MOLD)
    return FaultError(faults.SURFACE_MODEL_OLD)


def lamp_fault(shots: Sequence[Shot]) -> FaultError | None:
    """What is wrong with single lights of a burst. A dark shot leaves the others in doubt."""
    troubled = [index for index, shot in enumerate(shots) if shot.trouble]
    if dark := [index for index in troubled if shots[index].trouble is LampTrouble.DARK]:
        return FaultError(faults.LIGHT_DEAD, all_of(map(light_name, dark)))
    if troubled:
        return FaultError(faults.LIGHTS_MIXED_UP, all_of(map(light_name, troubled)))
    return None


def light_fault(light: Light, limits: LightLimits, tire_in_view: bool) -> FaultError | None:
    """What is wrong with the light, if anything. Bad light must not read as bad ink."""
    if light.rubber_level < limits.min_rubber_level:
        return FaultError(faults.LIGHT_TOO_DARK)
    if limits.background_level is not None:
        share = light.background_level / limits.background_level
        if abs(share - 1) > limits.background_tolerance:
            fault = faults.LIGHT_TOO_DARK if share < 1 else faults.LIGHT_TOO_BRIGHT
            return FaultError(fault, say("{share:.0%} of the taught brightness", share=share))
    # Shiny rollers may saturate an empty picture under the right light.
    if tire_in_view and light.saturated_share > limits.max_saturated_share:
        return FaultError(
            faults.LIGHT_TOO_BRIGHT, say("{share:.0%} saturated", share=light.saturated_share)
        )
    return None


def _finite(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, tuple):
        return all(map(_finite, value))
    return not hasattr(value, "__dataclass_fields__") or all(map(_finite, vars(value).values()))


def _size_defects(
    findings: Findings, expectation: Expectation, recipe: Recipe, mode: SurfaceMode
) -> Iterator[Defect]:
    surface = findings.surface if mode is SurfaceMode.ENFORCE else None
    mold_size = surface.mold_size if surface else None
    if findings.tire and (flaw := size_flaw(findings.tire, expectation.size, recipe, mold_size)):
        yield Defect(Reason.TIRE_WRONG_SIZE, flaw)


def _mark_defects(
    found: Sequence[Mark], expected: Sequence[ExpectedMark], recipe: Recipe
) -> Iterator[Defect]:
    spare = sorted(found, key=lambda mark: (not mark.qualified, -mark.completeness))
    unmet = list(expected)
    for alike in _LIKENESSES:
        for wanted in tuple(unmet):
            if mark := next((mark for mark in spare if alike(wanted, mark)), None):
                spare.remove(mark)
                unmet.remove(wanted)
                for reason, words in _pair_defects(wanted, mark, recipe):
                    yield Defect(reason, words, (mark,))
    for wanted in unmet:
        yield Defect(Reason.MARK_MISSING, say("{mark} missing", mark=name_of(wanted)))
    for mark in spare:
        yield Defect(Reason.MARK_EXTRA, say("extra {mark}", mark=name_of(mark)), (mark,))


def _pair_defects(wanted: ExpectedMark, mark: Mark, recipe: Recipe) -> Iterator[tuple[Reason, str]]:
    name = name_of(wanted)
    mistaken = say("{found} instead of {wanted}", found=name_of(mark), wanted=name)
    if mark.color != wanted.color:
        yield Reason.MARK_WRONG_COLOR, mistaken
    elif mark.shape not in (wanted.shape, Shape.UNKNOWN):
        yield Reason.MARK_WRONG_SHAPE, mistaken
    elif mark.shape is Shape.UNKNOWN:
        yield Reason.MARK_INCOMPLETE, say("{mark} damaged beyond recognition", mark=name)
        return
    limit = recipe.qualified_above(mark.shape)
    if Flaw.FADED in mark.flaws:
        words = say("{mark} faded to {share:.0%} of its contrast", mark=name, share=mark.contrast)
        yield Reason.MARK_FADED, words
    elif Flaw.TOO_SMALL in mark.flaws or Flaw.TOO_LARGE in mark.flaws:
        flaw = spoken(Flaw.TOO_SMALL if Flaw.TOO_SMALL in mark.flaws else Flaw.TOO_LARGE)
        yield Reason.MARK_WRONG_SIZE, remarked(joined(" ", [name, flaw]), f"{mark.size_mm:.1f} mm")
    elif Flaw.UNCERTAIN in mark.flaws:
        yield Reason.MARK_INCOMPLETE, joined(" ", [name, UNCERTAIN_WEAR])
    elif not (mark.qualified and mark.completeness > limit):
        graded = describe_mark(mark)
        words = say("{mark} complete (needs over {limit:g}%)", mark=graded, limit=limit)
        yield Reason.MARK_INCOMPLETE, words


def _angle_defects(
    found: Sequence[Mark], expectation: Expectation, recipe: Recipe
) -> Iterator[Defect]:
    wanted_deg = expectation.angle_deg
    if wanted_deg is None:
        return
    first, second = expectation.marks[:2]
    same = _LIKENESSES[0]
    angles = [
        (abs((one.bearing_deg - other.bearing_deg + 180) % 360 - 180), (one, other))
        for one, other in itertools.permutations(found, 2)
        if same(first, one) and same(second, other)
    ]
    if angles:  # Else one of the two marks is already a defect of its own.
        angle_deg, pair = min(angles, key=lambda angle: abs(angle[0] - wanted_deg))
        if not abs(angle_deg - wanted_deg) <= recipe.angle_tolerance_deg:
            words = say(
                "marks {angle:.0f} degrees apart, expected {wanted:.0f}",
                angle=angle_deg,
                wanted=wanted_deg,
            )
            yield Defect(Reason.MARK_WRONG_ANGLE, words, pair)
