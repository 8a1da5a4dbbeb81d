"""All that a tire is judged by. It changes as one, and each version of it has a number."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from linesvc import __version__
from linesvc.domain.challenge import ChallengePlan
from linesvc.domain.recipe import Recipe
from linesvc.domain.section import Section
from linesvc.domain.surface import SurfacePolicy
from linesvc.domain.values import Versions


class Criteria(Section):
    """`model` is the surface model's ID, or None if no surface is checked."""

    recipe: Recipe
    surface: SurfacePolicy
    model: str | None
    challenge: ChallengePlan = ChallengePlan()

    def for_product(self, code: str) -> "Criteria":
        """Only what bears on inspecting one tire, so its size does not grow with the plant's."""
        update = {"recipe": self.recipe.for_product(code), "challenge": ChallengePlan()}
        return self.model_copy(update=update)


@dataclass(frozen=True)
class InForce:
    """Criteria, with the names that a record gives them."""

    criteria: Criteria
    versions: Versions

    @classmethod
    def numbered(cls, criteria: Criteria, number: int) -> Self:
        return cls(criteria, Versions(__version__, criteria.recipe.id, criteria.model, number))


@dataclass(frozen=True)
class KeyChange:
    """A value of None is one that is not set."""

    key: str
    old: Any
    new: Any

    def __str__(self) -> str:
        old, new = map(_in_words, (self.old, self.new))
        return f"{self.key}: {old} -> {new}"


def _in_words(value: object) -> object:
    return "not set" if value is None else '""' if value == "" else value


def key_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> tuple[KeyChange, ...]:
    """Between two JSON dumps of tables, under the config's names."""
    was, now = (dict(_flat("", dump)) for dump in (old, new))
    return tuple(
        KeyChange("surface.model" if key == "model" else key, was.get(key), now.get(key))
        for key in was | now
        if was.get(key) != now.get(key)
    )


def _flat(key: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _flat(f"{key}.{name}" if key else name, inner)
    else:
        yield key, value
