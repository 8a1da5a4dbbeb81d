"""Tells the upper bead from what shows inside it.

The boldest edge in a bore is often the lower bead, seen past a band of dark inner liner, or the
inside of a wheel's bright flange. Neither band is sidewall. In doubt a band is kept, since
rubber that is left out goes unchecked.
"""

import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.vision.compiled import kernel
from linesvc.vision.tire.outline import Numbers, Outline, directions, points_of
from linesvc.vision.tire.sharpen import RAYS, levels_across, rises, sharpened

_WIDEST_BAND = 0.18  # Of the bore's radius.
_STEPS = 40
_MARGIN = 6
_LEAST_RISE, _LEAST_LASTING_RISE = 0.1, 0.17
_LEAST_CONTRAST = 0.27
_INK_RAYS = directions(360)
_INK_LEVEL = 130
_MOST_INKED = 16  # Samples. More than a few marks could cover is ground that shows through.


def upper_bead(rgb: Pixels, outer: Outline, bore: Outline, rubber_log: float) -> Outline | None:
    """The edge outside `bore` at which rubber begins, or None if it begins at `bore`."""
    spacing_px = min(_WIDEST_BAND * bore[2], 0.45 * (outer[2] - bore[2])) / _STEPS
    levels = levels_across(rgb, bore, -_MARGIN * spacing_px, spacing_px, _STEPS + 3 * _MARGIN)
    shift_px = outer[:2] - bore[:2]
    out, share, darker = _boldest_step(
        levels - rubber_log, rises(levels), RAYS @ shift_px / spacing_px
    )
    if out == 0:
        return None
    bead = bore * (1 + out * spacing_px / bore[2])
    bead[:2] = bore[:2] + share * shift_px
    if darker and _has_ink(rgb, bore, bead):
        return None
    return sharpened(rgb, bead, round(4 * spacing_px))


@kernel
def _boldest_step(levels: Numbers, rise: Numbers, lean: Numbers) -> tuple[int, float, bool]:
    """Find a sharp step all around, from a band unlike rubber to one more like it.

    Returns how far out it is (0 if there is none), the share of `lean` by which it is shifted,
    and whether the band is darker than rubber. A rib is sharp too, but has rubber on both sides.
    """
    best, best_merit = (0, 0.0, False), 0.0
    shares = np.linspace(0, 1, min(2 + int(lean.max() / 2), 16))
    for out in range(3, _STEPS + 1):
        for share in shares:
            seen = dark = bright = 0
            total = 0.0
            for k in range(len(levels)):
                i = _MARGIN + out + round(share * lean[k])
                if not _MARGIN + 2 < i < levels.shape[1] - 8:
                    continue
                sharp = rise[k, i - 2]
                seen += not np.isnan(levels[k, i])
                if abs(sharp) < _LEAST_RISE:
                    continue
                band, beyond = _mean(levels[k], _MARGIN + 1, i - 1), _mean(levels[k], i + 2, i + 9)
                total += sharp
                if abs(beyond - band) > _LEAST_LASTING_RISE:
                    dark += sharp > 0 and band < min(-_LEAST_CONTRAST, beyond)
                    bright += sharp < 0 and band > max(_LEAST_CONTRAST, beyond)
            if max(dark, bright) > 0.6 * max(seen, len(levels) / 2) and abs(total) > best_merit:
                best, best_merit = (out, share, dark > bright), abs(total)
    return best


@kernel
def _mean(levels: Numbers, start: int, end: int) -> float:
    total = 0.0
    for i in range(start, end):
        total += levels[i]
    return total / (end - start)


def _has_ink(rgb: Pixels, bore: Outline, bead: Outline) -> bool:
    """A band with a mark on it is sidewall, however dark."""
    inner, outer = points_of(bore, _INK_RAYS), points_of(bead, _INK_RAYS)
    wide = np.hypot(*(outer - inner).T) > 0.04 * bore[2]
    x, y = (inner + np.array([0.35, 0.65])[:, None, None] * (outer - inner))[:, wide].T.astype(int)
    inked = rgb[y.clip(0, rgb.shape[0] - 1), x.clip(0, rgb.shape[1] - 1)] > _INK_LEVEL
    return 0 < int(inked.any(axis=2).sum()) <= _MOST_INKED
