"""Marks and routes in words, the same wherever people read them."""

from linesvc.domain.expectation import ExpectedMark
from linesvc.domain.findings import Mark
from linesvc.domain.recipe import Shape

_SHAPE_WORDS = {Shape.SOLID_CIRCLE: "circle", Shape.HOLLOW_CIRCLE: "ring", Shape.UNKNOWN: "mark"}


def name_of(mark: Mark | ExpectedMark) -> str:
    return f"{mark.color} {_SHAPE_WORDS.get(mark.shape, mark.shape)}"


def describe_mark(mark: Mark) -> str:
    # Rounded down, so that a mark just under its limit never reads as above it.
    return f"{name_of(mark)} {mark.completeness // 1:.0f}%"
