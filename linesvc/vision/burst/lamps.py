"""Tells from the tire itself where each shot's light stands, and whether it shone."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.findings import LampTrouble, Shot
from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles, median
from linesvc.vision.burst.following import Followed
from linesvc.vision.strip import LOG, fourier

_DARK_PICTURE = 0.3  # Of the brightest shot. A shiny conveyor may favor one lamp,
_DARK_RUBBER = 0.45  # and so may the tire's travel, though less.
_ZONES = (8, 64)  # From bead to shoulder, and around.
_LEAST_APART_STEPS = 8.0
_LEAST_APART = 0.4  # In lengths of the usual direction. Bars a quarter turn apart have 1.4.
_MOST_MOVED_DEG = 35.0


def unlit(pictures: Sequence[Pixels]) -> tuple[Shot, ...]:
    """What can be said of the shots before their tire is found: how bright each is as a whole."""
    return _shots([float(each[::16, ::16].mean()) / 255 for each in pictures], _DARK_PICTURE)


def lamps_of(followed: Sequence[Followed]) -> tuple[tuple[Shot, ...], Doubles]:
    """The shots, and the direction (shots, 2) of each one's light from the middle of them all.

    A sidewall is brightest toward its lamp: that side is nearer, and its outer part faces it.
    """
    zones = np.array(
        [cv2.resize(each.strip, _ZONES[::-1], interpolation=cv2.INTER_AREA) for each in followed],
        np.float32,
    )
    levels = [float(np.interp(median(each), LOG, np.linspace(0, 1, 256))) for each in zones]
    outward = np.linspace(0, 1, _ZONES[0])
    around = outward / outward.sum() @ (zones - zones.mean(axis=0))
    sine, cosine = fourier(_ZONES[1])[1:3] @ around.T * (2 / _ZONES[1])
    directions = cosine - 1j * sine  # The sine's term is a quarter turn ahead.
    usual = float(np.sqrt(np.mean(abs(directions) ** 2)))
    apart = abs(directions - directions[:, None]) + np.diag([math.inf] * len(followed))
    doubled = apart.min(axis=1) < max(_LEAST_APART * usual, _LEAST_APART_STEPS)
    shots = _shots(levels, _DARK_RUBBER)
    if not any(each.trouble for each in shots):
        shots = tuple(
            Shot(
                level=level,
                bearing_deg=float(np.angle(direction, deg=True) % 360),
                travel_px=math.hypot(*shot.travel_px),
                trouble=LampTrouble.DOUBLED if twice else None,
            )
            for level, direction, shot, twice in zip(
                levels, directions, followed, doubled, strict=True
            )
        )
    return shots, np.column_stack([directions.real, directions.imag]) / (usual + 1e-9)


def held_against(shots: Sequence[Shot], lights_deg: Sequence[float]) -> tuple[Shot, ...]:
    """The same shots, with those marked whose light stands elsewhere than it did in training."""
    if len(shots) != len(lights_deg) or any(each.trouble for each in shots):
        return tuple(shots)
    return tuple(
        replace(shot, trouble=LampTrouble.MOVED) if has_moved(shot.bearing_deg, usual) else shot
        for shot, usual in zip(shots, lights_deg, strict=True)
    )


def has_moved(bearing_deg: float | None, usual_deg: float) -> bool:
    if bearing_deg is None:
        return False
    return abs(math.remainder(bearing_deg - usual_deg, 360)) > _MOST_MOVED_DEG


def _shots(levels: Sequence[float], dark_share: float) -> tuple[Shot, ...]:
    return tuple(
        Shot(level, trouble=None if level > dark_share * max(levels) else LampTrouble.DARK)
        for level in levels
    )
