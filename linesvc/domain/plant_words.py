"""Understands how a plant spells fields, colors and shapes, and refuses what it would misread."""

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import ValidationError

from linesvc.domain.expectation import SHAPE_WORDS, Side, StatedExpectation, StatedSize

NONE = "none"
"""Says that a tire has no marks, size or angle, where silence would be a mistake."""

_ANGLE = re.compile("(?<!tri)(?<!rect)angle", re.IGNORECASE)
_CLOSE = 0.8  # "sizes" is that close to "size"; "side" is not.


@lru_cache(maxsize=1024)
def spelling(name: str) -> str:
    """The same for angleDeg, angle_deg and "Angle (deg)"."""
    return re.sub(r"[\W_]", "", name).casefold().replace("colour", "color")


def sort_fields(
    fields: Mapping[str, Any], names: Iterable[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The fields that are some spelling of a name, under that name, and all the others."""
    by_spelling = {spelling(name): name for name in names}
    known: dict[str, Any] = {}
    others = {}
    for key, value in fields.items():
        if (name := by_spelling.get(spelling(key))) is None:
            others[key] = value
        elif known.setdefault(name, value) != value:
            raise ValueError(f"{key} is there twice, in two spellings and with two values")
    return known, others


def near_miss(key: str, value: object) -> str | None:
    """The optional field, "size" or "angle_deg", that an unknown one seems to stand for.

    Only these two need it: without any other, an expectation is refused anyway.
    """
    if isinstance(value, dict) and value and _resembles(key, "size", "dimensions"):
        return "size"
    if isinstance(value, dict | list):
        inner = value.items() if isinstance(value, dict) else ((key, each) for each in value)
        return next(filter(None, (near_miss(*item) for item in inner)), None)
    if not re.search(r"\d", str(value)):
        return None
    if _resembles(key, "angledeg") or _ANGLE.search(key):
        return "angle_deg"
    if _resembles(key, "outerdiametermm", "outerdiameter"):
        return "size"
    return "size" if _resembles(key, "size", "dimensions") and _is_designation(value) else None


@lru_cache(maxsize=1024)
def _resembles(key: str, *names: str) -> bool:
    """Whether the key, or one of its words, is close to one of the names."""
    words = (*re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", key), spelling(key))
    return any(difflib.get_close_matches(word.lower(), names, 1, _CLOSE) for word in words)


def _is_designation(value: object) -> bool:
    try:
        return bool(StatedSize.model_validate(value))
    except ValidationError:
        return False


class Sides(NamedTuple):
    """The sidewall that this station sees, that of a mark which names none, and plants' words."""

    seen: Side
    unnamed: Side
    words: Mapping[str, Side]


class Vocabulary:
    """The plant's words for colors, shapes and sides, beside ours. Calls raise `ValueError`."""

    def __init__(
        self, colors: Mapping[str, str], shapes: Mapping[str, str], sides: Sides | None = None
    ) -> None:
        self.sides = sides
        side_words = {side.value: side for side in Side} | dict(sides.words if sides else {})
        self._sides = {_word(word): side for word, side in side_words.items()}
        self._colors = {_word(word): color for word, color in colors.items()}
        self._shapes = {_word(word): shape for word, shape in {**SHAPE_WORDS, **shapes}.items()}

    def stated(self, fields: Mapping[str, Any]) -> StatedExpectation:
        """`fields` has the schema's names, and the plant's words. The other side's marks go."""
        marks = fields.get("marks")
        if isinstance(marks, list):
            placed = [self._placed(mark) for mark in marks]
            fields = {**fields, "marks": [self._mark(mark) for mark, seen in placed if seen]}
            if (count := sum(seen for _, seen in placed[:2])) < len(placed[:2]):
                if count and fields.get("angle_deg") is not None:
                    raise ValueError("the angle is between two marks on different sidewalls")
                fields["angle_deg"] = None
        try:
            return StatedExpectation.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            words = first["msg"].removeprefix("Value error, ").replace("tuple", "list")
            raise ValueError(f"{place}: {words}" if place else words) from None

    def _placed(self, mark: object) -> tuple[object, bool]:
        """The mark without its side, and whether this station sees it."""
        if self.sides is None:
            return mark, True
        named = None
        if isinstance(mark, dict):
            named = sort_fields(mark, ("side",))[0].get("side")
        elif isinstance(mark, str) and (words := mark.split()):
            for end in (0, -1):
                if named is None and _word(words[end]) in self._sides:
                    named = words.pop(end)
            mark = " ".join(words)
        side = self.sides.unnamed if named in (None, "") else self._sides.get(_word(str(named)))
        if side is None:
            raise ValueError(f"the side '{str(named)[:40]}' is unknown; add it to [mes.sides]")
        return mark, side is self.sides.seen

    def _mark(self, mark: object) -> dict[str, str]:
        if isinstance(mark, str):
            color, shape = self._split(mark)
        else:
            known, _ = sort_fields(mark if isinstance(mark, dict) else {}, ("color", "shape"))
            if not all(type(known.get(name)) in (str, int) for name in ("color", "shape")):
                raise ValueError("a mark lacks its color or its shape")
            color, shape = str(known["color"]), str(known["shape"])
        if _word(shape) not in self._shapes:
            raise ValueError(f"the shape '{shape[:40]}' is unknown; add it to [mes.shapes]")
        return {"color": self._colors.get(_word(color), color), "shape": self._shapes[_word(shape)]}

    def _split(self, text: str) -> tuple[str, str]:
        """The shape takes as many of the last words as it can: "light blue hollow circle"."""
        words = text.split()
        if len(words) < 2:
            raise ValueError(f"write the mark '{text[:40]}' as a color and a shape: red circle")
        cuts = (n for n in range(1, len(words)) if _word("".join(words[n:])) in self._shapes)
        cut = next(cuts, len(words) - 1)
        return " ".join(words[:cut]), " ".join(words[cut:])


def _word(text: str) -> str:
    """Unlike `spelling` it keeps symbols, which can be a plant's whole word for a shape."""
    return re.sub(r"[\s_-]", "", text).casefold()
