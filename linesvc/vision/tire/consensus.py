"""RANSAC over the network's crossings: a wave for the bead and one for the shoulder, in columns."""

import functools

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles
from linesvc.vision.tire.polar import Profiles, harmonics

_STRETCH = np.diag([0.0, 0, 0, 1, 1])
# What it costs, in mean support, that the two waves differ by a column in each harmonic.
_UNLIKE = np.array([0, 0.0002, 0.0002, 0.06, 0.06])


def consensus(probabilities: Profiles) -> Doubles:
    """Both circles are seen from one place, so the clearer lends its shape to the other."""
    basis, peaks = harmonics(probabilities.shape[1]), probabilities.argmax(axis=2)
    votes = np.sqrt(probabilities)  # A faint whole edge beats half a bold one.
    waves = [_solvers(len(basis), 7, 0.0) @ each for each in peaks]
    supports = [_support(votes[edge], basis, waves[edge]) for edge in (0, 1)]
    clearer, other = (0, 1) if supports[0].max() > supports[1].max() else (1, 0)
    best = np.empty((2, 5))
    like = best[clearer] = waves[clearer][supports[clearer].argmax()]
    alike = like + _solvers(len(basis), 3, 30.0) @ (peaks[other] - basis @ like)
    tried = np.vstack([waves[other], alike])
    merits = np.append(supports[other], _support(votes[other], basis, alike))
    best[other] = tried[(merits - (tried - like) ** 2 @ _UNLIKE).argmax()]
    return best


@functools.cache
def _solvers(rays: int, count: int, stiffness: float) -> Doubles:
    """Matrices that each fit a wave to a few rays, drawn by lot from an arc or from all around."""
    rng, solvers = np.random.default_rng(0), np.zeros((4 * rays, 5, rays))
    for solver in solvers:
        along = (np.arange(count) + rng.random(count) / 2) / count * rng.uniform(0.5, 1)
        drawn = ((rng.random() + along) % 1 * rays).astype(int)
        rows = harmonics(rays)[drawn]
        solver[:, drawn] = np.linalg.solve(rows.T @ rows + stiffness * _STRETCH, rows.T)
    return solvers


@fast_kernel
def _support(votes: Profiles, basis: Doubles, waves: Doubles) -> Doubles:
    """The mean vote along each wave."""
    totals = np.zeros(len(waves))
    for n in range(len(waves)):
        for k in range(len(basis)):
            column = 0.0
            for j in range(5):
                column += waves[n, j] * basis[k, j]
            if 0 <= column < votes.shape[1] - 1:
                totals[n] += votes[k, int(column)] + votes[k, int(column) + 1]
    return totals / len(basis)
