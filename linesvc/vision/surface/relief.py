"""Where a sidewall has relief. An edge is bright or dark as the light falls, but stays in place.

A relief map is (2, rows, columns) at half a strip's resolution: the strength of the slopes around
the ring, and of those across it. The first shows lettering alone, since ribs have no such slope.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats

Signature = NDArray[np.complex64]
"""(`_HARMONICS`, `_ROWS`): each row's spectrum of the lettering. The first term holds the ribs."""

RELIEF_PX = 2
TURNS = 1024
"""So many turns of a tire are tried."""

_ROWS = 24
_HARMONICS = 200
_SLOPE = (10 * np.arange(256)).clip(0, 250).astype(np.uint8)
_STRENGTH = np.rint(40 * np.log1p(np.arange(256) / 15)).astype(np.uint8)
_BOLDEST = 3.5  # In deviations. A label or a mark must not outweigh faint lettering.
# The blocks at the shoulder fit at many turns, and all their strength is in a few harmonics.
_MOST_PERIODIC = 2.5
_LIGHT_HARMONICS = 10  # The lamps, which do not turn with the tire, show in the first few.
_FOURFOLD_SAY = 0.35  # Nor does the moire of ribs on the sensor, which repeats each quarter turn.


def relief_of(strip: Pixels) -> Pixels:
    maps = []
    for ahead, behind, pad in (
        (np.s_[:, 2:], np.s_[:, :-2], (0, 0, 1, 1)),
        (np.s_[2:], np.s_[:-2], (1, 1, 0, 0)),
    ):
        slopes = cv2.copyMakeBorder(
            cv2.absdiff(strip[ahead], strip[behind]), *pad, cv2.BORDER_REPLICATE
        )
        maps.append(
            cv2.GaussianBlur(cv2.LUT(cv2.pyrDown(cv2.LUT(slopes, _SLOPE)), _STRENGTH), (3, 3), 0)
        )
    return np.array(maps)


def edges_of(relief: Pixels) -> Pixels:
    """(rows, columns): both directions in one map, which is what alignment goes by."""
    return np.asarray(cv2.addWeighted(relief[0], 0.7, relief[1], 0.5, 0))


def signature_of(relief: Pixels) -> Signature:
    """Scaled so that its squared length is a mean square."""
    smooth = cv2.blur(relief[0], (3, max(len(relief[0]) // _ROWS, 1) | 1))
    around = cv2.resize(smooth, (TURNS // 2, _ROWS)).astype(np.float32)
    around -= np.sort(around[:, ::4])[:, TURNS // 16, None]
    bold = _BOLDEST * 1.25 * float(abs(around).mean())
    spectrum = np.fft.rfft(around.clip(-bold, bold))[:, :_HARMONICS] * (2**0.5 / around.shape[1])
    spectrum[:, :_LIGHT_HARMONICS] = 0
    spectrum[:, ::4] *= _FOURFOLD_SAY
    ribs = cv2.resize(
        cv2.reduce(relief[1], 1, cv2.REDUCE_AVG, None, cv2.CV_32F),
        (1, _ROWS),
        interpolation=cv2.INTER_AREA,
    )
    spectrum[:, :1] = (ribs - ribs.mean()) / 4
    return whitened(np.ascontiguousarray(spectrum.T / _ROWS**0.5, np.complex64), _MOST_PERIODIC)


def whitened(signatures: Signature, most: float) -> Signature:
    """No harmonic of the lettering is stronger than `most` times what a tenth of them exceed."""
    strengths = np.linalg.norm(lettering_of(signatures), axis=-1, keepdims=True)
    limit = most * np.sort(strengths, axis=-2)[..., -_HARMONICS // 10, None, :] + 1e-9
    return np.asarray(signatures * (limit / np.maximum(strengths, limit)), np.complex64)


def lettering_of(signature: Signature) -> Signature:
    return np.asarray(signature * (np.arange(_HARMONICS)[:, None] > 0), np.complex64)


def ribs_of(signature: Signature) -> Floats:
    """(rows,)"""
    return np.asarray(signature[..., 0, :].real)


def products(signature: Signature, others: Signature) -> Floats:
    """(n, `TURNS`): the dot product with each of the `others` (n, harmonics, rows) at every turn.

    Where it peaks, a grid with that turn lays the tire as the other one lies.
    """
    cross = cross_spectra(signature, others)
    cross[:, 0] *= 2
    return np.asarray(np.fft.irfft(cross, TURNS) * (TURNS / 2), np.float32)


def cross_spectra(signature: Signature, others: Signature) -> Signature:
    """(n, harmonics). No turn gives a larger product than the sum of their magnitudes."""
    return np.asarray(np.vecdot(others, signature))


def squared_length(signatures: Signature) -> Floats:
    """Of one signature, or (n,) of several."""
    return np.asarray(np.square(signatures.view(np.float32)).sum(axis=(-2, -1)))
