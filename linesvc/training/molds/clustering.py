"""Sorts tires into molds by their outline and their relief."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linesvc.training.good_tires import KeptTire
from linesvc.training.molds.laying import distances_from
from linesvc.vision.arrays import Floats
from linesvc.vision.strip import Grid, size_mm
from linesvc.vision.surface.mold import MISPLACED_EDGE, same_outline
from linesvc.vision.surface.relief import (
    TURNS,
    Signature,
    lettering_of,
    products,
    relief_of,
    ribs_of,
    signature_of,
    squared_length,
)

MIN_TIRES = 8

_SAME_LETTERING = 0.18  # A correlation. Faint molds give 0.25, and unrelated ones 0.12.
_SISTER_SHARE = 0.75  # Sister molds share some lettering, but less than a tire's own mates do.
_MATE = 3  # The rank of the mate that counts, since the likest may be the same tire again.
_AS_NEAR = 1.2  # Times the distance between mates,
_AS_NEAR_MORE = 6.0  # and this much more, since they may be nearly identical.
_MOST_TRIED = 200
_SAME_RIBS = 0.9  # A correlation.
_PLAIN = 2.0  # Where lettering is mere noise, it has less than this times the ribs' power.


@dataclass(frozen=True)
class Group:
    """Tires of one mold. A `plain` one has nothing that shows how a tire is turned."""

    tires: list[KeptTire]
    plain: bool = False


def signature_of_tire(tire: KeptTire) -> Signature:
    return signature_of(relief_of(tire.sidewall().gray(Grid.of(tire.facts.tire))))


def group_by_mold(tires: Sequence[KeptTire], signatures: Signature) -> list[Group]:
    """By lettering, and then what is left by ribs: a sidewall with no lettering is a mold too."""
    sizes_mm = np.array([size_mm(tire.facts.tire) for tire in tires])
    fitting = np.array([same_outline(tire.facts.tire, sizes_mm) for tire in tires])
    lettering, ribs = lettering_of(signatures), ribs_of(signatures)
    lettered = _with_strays(_by_lettering(lettering, fitting), tires, lettering, sizes_mm)

    free = squared_length(lettering) < _PLAIN * (ribs**2).sum(axis=1)
    free[[index for group in lettered if len(group) >= MIN_TIRES for index in group]] = False
    ribs = ribs / (np.linalg.norm(ribs, axis=1, keepdims=True) + 1e-9)
    alike, plain = fitting & (ribs @ ribs.T > _SAME_RIBS), []
    while (mates := (alike & free)[(alike & free).sum(axis=1).argmax()]).sum() >= MIN_TIRES:
        plain.append(np.flatnonzero(mates).tolist())
        free &= ~mates
    taken = {index for group in plain for index in group}
    groups = [
        Group([tires[index] for index in sorted(group) if index not in taken]) for group in lettered
    ]
    return [each for each in groups if each.tires] + [
        Group([tires[n] for n in each], True) for each in plain
    ]


def _by_lettering(signatures: Signature, fitting: np.ndarray) -> list[list[int]]:
    """Each tire joins the likest group's running sum. Then groups that grew alike are joined."""
    needed = []
    for signature, fits in zip(signatures, fitting, strict=True):
        ranked = np.sort(
            _correlations(signature, signatures[np.flatnonzero(fits)[:_MOST_TRIED]]).max(axis=1)
        )[::-1]
        needed.append(max(_SAME_LETTERING, _SISTER_SHARE * ranked[_MATE : _MATE + 1].sum()))
    groups = [([index], signature) for index, signature in enumerate(signatures)]
    for _ in range(2):
        joined: list[tuple[list[int], Signature]] = []
        for members, total in sorted(groups, key=lambda group: -len(group[0])):
            tried = [n for n, (others, _) in enumerate(joined) if fitting[members[0], others[0]]]
            correlations = _correlations(
                total, np.array([joined[n][1] for n in tried]).reshape(-1, *total.shape)
            )
            # Sums hold less noise than single tires, so they must agree better.
            if correlations.max(initial=0) > np.median(np.take(needed, members)) ** (
                1 if len(members) < 3 else 0.5
            ):
                best, turn = divmod(int(correlations.argmax()), TURNS)
                phases = 2j * np.pi * turn / TURNS * np.arange(len(total))[:, None]
                turning = np.exp(phases).astype(np.complex64)
                others, others_total = joined[tried[best]]
                joined[tried[best]] = others + members, others_total + total * turning
            else:
                joined.append((members, total))
        groups = joined
    return [members for members, _ in groups]


def _with_strays(
    groups: Sequence[list[int]], tires: Sequence[KeptTire], signatures: Signature, sizes_mm: Floats
) -> list[list[int]]:
    """A misplaced edge spoils a signature. So a few tires join a larger group if they lie on it."""
    kept: list[list[int]] = []
    for group in sorted(groups, key=len, reverse=True):
        stray = tires[group[0]]
        nearly = same_outline(stray.facts.tire, sizes_mm, MISPLACED_EDGE)
        hosts = [each for each in kept if len(each) >= _MATE and nearly[each[0]]]
        if len(group) < MIN_TIRES and hosts:
            firsts = signatures[[each[0] for each in hosts]]
            host = hosts[_correlations(signatures[group[0]], firsts).max(axis=1).argmax()]
            first, *others = (tires[index].sidewall() for index in (*host[:_MATE], group[0]))
            *usual, own = distances_from(first, others)
            if own < _AS_NEAR * max(usual) + _AS_NEAR_MORE:
                host += group
                continue
        kept.append([*group])
    return kept


def _correlations(signature: Signature, others: Signature) -> Floats:
    """(n, `TURNS`)"""
    others = others.astype(np.complex64)
    lengths = np.sqrt(squared_length(signature) * squared_length(others) + 1e-9)
    return np.asarray(products(signature, others) / lengths[:, None])
