"""The PLC's tire numbers, which run from 1 to 4,294,967,295 and then from 1 again."""

from collections.abc import Iterable
from dataclasses import dataclass

from linesvc.domain.values import TireId

_NUMBERS = 0xFFFFFFFF

NO_TIRE_YET = TireId(0, 0, "")


def following(number: int, count: int = 1) -> int:
    return (number + count - 1) % _NUMBERS + 1


def lead(number: int, over: int) -> int:
    """How many tires later a number comes than another: negative if earlier."""
    return (number - over + _NUMBERS // 2) % _NUMBERS - _NUMBERS // 2


@dataclass(frozen=True)
class Span:
    """Numbers in a row."""

    first: int
    size: int

    def holds(self, number: int) -> bool:
        return (number - self.first) % _NUMBERS < self.size

    def __str__(self) -> str:
        last = following(self.first, self.size - 1)
        return f"{self.first} to {last}" if self.size > 1 else str(last)


def without(spans: tuple[Span, ...], numbers: Iterable[int]) -> tuple[Span, ...]:
    for number in numbers:
        spans = tuple(part for span in spans for part in _around(span, number) if part.size)
    return spans


def split(spans: Iterable[Span], number: int) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    """The numbers up to this one, and those after it."""
    early, late = [], []
    for span in spans:
        size = min(max(lead(number, span.first) + 1, 0), span.size)
        early.append(Span(span.first, size))
        late.append(Span(following(span.first, size), span.size - size))
    return tuple(each for each in early if each.size), tuple(each for each in late if each.size)


def _around(span: Span, number: int) -> tuple[Span, ...]:
    if not span.holds(number):
        return (span,)
    ahead = lead(number, span.first)
    return Span(span.first, ahead), Span(following(number), span.size - ahead - 1)


@dataclass(frozen=True)
class TireCount:
    """How far the station has followed the counter. `owed` numbers may still lack a record.

    A landmark is the last tire seen before a lapse. If the ring has another under its number,
    the counter was reset meanwhile, though it may have passed that number again.

    `rebuilt` says that a restore or a salvage made these records, so the latest may be missing.
    Tires up to `answered_to`, a boot count and a number, were judged even if they have no record.
    """

    run: int
    last: TireId
    owed: tuple[Span, ...] = ()
    landmarks: frozenset[TireId] = frozenset()
    rebuilt: bool = False
    answered_to: tuple[int, int] | None = None
