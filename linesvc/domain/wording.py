"""Marks, shapes and routes in words, the same wherever people read them."""

from collections.abc import Sequence

from linesvc.domain.expectation import ExpectedMark
from linesvc.domain.faults import FaultError, faults_named
from linesvc.domain.findings import LEVEL_NAMES, Mark, OtherInk
from linesvc.domain.phrases import all_of, joined, remarked, say
from linesvc.domain.recipe import Shape
from linesvc.domain.values import Challenge, Judgment, Outcome, Reason, Record, Route, Verdict

UNCERTAIN_WEAR = say("worn, and the picture cannot show how far")

_SHAPE_WORDS = {
    Shape.SOLID_CIRCLE: say("circle"),
    Shape.HOLLOW_CIRCLE: say("ring"),
    Shape.SQUARE: say("square"),
    Shape.TRIANGLE: say("triangle"),
    Shape.UNKNOWN: say("mark"),
}
_ROUTE_WORDS = {
    None: say("on its way"),
    Route.RELEASED: say("released"),
    Route.DIVERTED: say("diverted"),
    Route.BYPASSED: say("released by the bypass key"),
    Route.DIVERT_FAILED: say("did not reach the reject lane"),
    Route.UNKNOWN: say("not confirmed by the PLC"),
}


def spoken(code: str) -> str:
    """A code as words: a verdict, a reason, a flaw, or the kind of a defect."""
    return say(code.replace("_", " "))


def label_of(record: Record) -> str:
    """The word that leads a tire's line."""
    return say("CHALLENGE") if record.challenge else spoken(record.judgment.verdict)


def name_of_shape(shape: Shape) -> str:
    return _SHAPE_WORDS[shape]


def name_of_stamp(color: str, shape: Shape) -> str:
    return say("{color} {shape}", color=say(color), shape=name_of_shape(shape))


def name_of(mark: Mark | ExpectedMark) -> str:
    return name_of_stamp(mark.color, mark.shape)


def describe_mark(mark: Mark) -> str:
    # Rounded down, so that a mark just under its limit never reads as above it.
    return joined(" ", [name_of(mark), f"{mark.completeness // 1:.0f}%"])


def describe_other_ink(other_ink: Sequence[OtherInk]) -> list[str]:
    """The ink that nothing explains, in one phrase, or in none if there is none."""
    colors = sorted({ink.color for ink in other_ink if not ink.usual})
    return [say("other ink ({colors})", colors=all_of(map(say, colors)))] if colors else []


def describe_grade(mark: Mark) -> str:
    """What was measured of a mark, to follow its name."""
    return say(
        "{percent:.1f}%, level {level} ({meaning}), {size:.1f} mm, contrast {contrast:.2f}",
        percent=mark.completeness,
        level=mark.level,
        meaning=say(LEVEL_NAMES[mark.level]),
        size=mark.size_mm,
        contrast=mark.contrast,
    )


def describe_flaws(mark: Mark) -> str:
    """Empty for a mark that has none."""
    return joined(", ", map(spoken, mark.flaws))


def describe_route(route: Route | None, verdict: Verdict | None = None) -> str:
    """With the verdict, it also says why a good tire was diverted."""
    if route is Route.DIVERTED and verdict is Verdict.PASS:
        return say("diverted: its verdict did not count at the gate")
    return _ROUTE_WORDS[route]


def describe_reasons(reasons: tuple[Reason, ...]) -> str:
    return joined(", ", map(spoken, reasons))


def describe_verdict(verdict: Verdict, reasons: tuple[Reason, ...]) -> str:
    return remarked(spoken(verdict), describe_reasons(reasons)) if reasons else spoken(verdict)


def describe_challenge(challenge: Challenge, answer_words: str | None = None) -> str:
    """`answer_words` stand in for the answer's own summary."""
    answer = challenge.answer
    got = describe_verdict(answer.verdict, answer.reasons)
    wanted = describe_verdict(challenge.verdict, challenge.reasons)
    outcome = {
        Outcome.RIGHT: say("challenge passed: {got}, as it must be", got=got),
        Outcome.WRONG: say("challenge FAILED: {got} instead of {wanted}", got=got, wanted=wanted),
        Outcome.UNANSWERED: say("challenge not answered, send the tire again"),
    }
    return joined("; ", [outcome[challenge.outcome], answer_words or answer.summary])


def describe_error(error: FaultError) -> str:
    """As it stands in the summary of a tire that it left UNINSPECTED."""
    named = joined(" ", [error.fault.code, say(error.fault.summary)])
    return joined(": ", [named, error.detail]) if error.detail else named


def in_brief(judgment: Judgment) -> str:
    """The summary, less the faults' details, which are for maintenance."""
    faults = faults_named(judgment.summary) if judgment.verdict is Verdict.UNINSPECTED else []
    named = (describe_error(FaultError(fault)) for fault in faults)
    return joined("; ", named) or judgment.summary


def headline(record: Record, answer_words: str | None = None) -> str:
    """What an operator reads after the barcode."""
    words = answer_words or in_brief(record.answer)
    return describe_challenge(record.challenge, words) if record.challenge else words
