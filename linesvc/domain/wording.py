"""Marks, shapes and routes in words, the same wherever people read them."""

from collections.abc import Sequence

from linesvc.domain.expectation import ExpectedMark
from linesvc.domain.findings import LEVEL_NAMES, Mark, OtherInk
from linesvc.domain.phrases import say
from linesvc.domain.recipe import Shape
from linesvc.domain.values import Challenge, Outcome, Reason, Record, Route, Verdict

UNCERTAIN_WEAR = "worn, and the picture cannot show how far"

_SHAPE_WORDS = {Shape.SOLID_CIRCLE: "circle", Shape.HOLLOW_CIRCLE: "ring", Shape.UNKNOWN: "mark"}
_ROUTE_WORDS = {
    None: "on its way",
    Route.RELEASED: "released",
    Route.DIVERTED: "diverted",
    Route.BYPASSED: "released by the bypass key",
    Route.DIVERT_FAILED: "did not reach the reject lane",
    Route.UNKNOWN: "not confirmed by the PLC",
}


def spoken(code: str) -> str:
    """A code as words: a verdict, a reason, a flaw, or the kind of a defect."""
    return say(code.replace("_", " "))


def label_of(record: Record) -> str:
    """The word that leads a tire's line."""
    return say("CHALLENGE") if record.challenge else spoken(record.judgment.verdict)


def name_of_shape(shape: Shape) -> str:
    return _SHAPE_WORDS.get(shape, shape.value)


def name_of_stamp(color: str, shape: Shape) -> str:
    return f"{color} {name_of_shape(shape)}"


def name_of(mark: Mark | ExpectedMark) -> str:
    return name_of_stamp(mark.color, mark.shape)


def describe_mark(mark: Mark) -> str:
    # Rounded down, so that a mark just under its limit never reads as above it.
    return f"{name_of(mark)} {mark.completeness // 1:.0f}%"


def describe_other_ink(other_ink: Sequence[OtherInk]) -> list[str]:
    """The ink that nothing explains, in one phrase, or in none if there is none."""
    colors = sorted({ink.color for ink in other_ink if not ink.usual})
    return [f"other ink ({' and '.join(colors)})"] if colors else []


def describe_grade(mark: Mark) -> str:
    """What was measured of a mark, to follow its name."""
    return (
        f"{mark.completeness:.1f}%, level {mark.level} ({LEVEL_NAMES[mark.level]}), "
        f"{mark.size_mm:.1f} mm, contrast {mark.contrast:.2f}"
    )


def describe_flaws(mark: Mark) -> str:
    """Empty for a mark that has none."""
    return ", ".join(map(spoken, mark.flaws))


def describe_route(route: Route | None, verdict: Verdict | None = None) -> str:
    """With the verdict, it also says why a good tire was diverted."""
    if route is Route.DIVERTED and verdict is Verdict.PASS:
        return "diverted: its verdict did not count at the gate"
    return _ROUTE_WORDS[route]


def describe_verdict(verdict: Verdict, reasons: tuple[Reason, ...]) -> str:
    return f"{verdict} ({', '.join(map(spoken, reasons))})" if reasons else verdict


def describe_challenge(challenge: Challenge) -> str:
    answer = challenge.answer
    got = describe_verdict(answer.verdict, answer.reasons)
    wanted = describe_verdict(challenge.verdict, challenge.reasons)
    outcome = {
        Outcome.RIGHT: f"challenge passed: {got}, as it must be",
        Outcome.WRONG: f"challenge FAILED: {got} instead of {wanted}",
        Outcome.UNANSWERED: "challenge not answered, send the tire again",
    }
    return f"{outcome[challenge.outcome]}; {answer.summary}"
