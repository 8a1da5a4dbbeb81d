"""What the marks' networks are fitted to do, with PyTorch."""

import math

import numpy as np
import torch
from torch.nn import functional

from linesvc.vision.marks.blob_judge import blob_odds
from linesvc.vision.marks.coverage import INK, RUBBER, classify
from linesvc.vision.marks.reading_judge import reading_odds
from linesvc.vision.marks.relief import ink_fractions
from tests.benchmarks.descent import fit


def relief_losses(groups, layer, rng):
    """Each of the `groups` holds the columns of the examples that have one size."""
    counts = np.array([len(group[0]) for group in groups])
    group = groups[rng.choice(len(groups), p=counts / counts.sum())]
    chosen, turns = rng.integers(len(group[0]), size=64), rng.random(3) < 0.5
    planes, whole, kept, inked = (torch.from_numpy(each[chosen]) for each in group)
    planes, kept = (_turned(each, *turns).float() for each in (planes, kept))
    with torch.autocast("cpu"):
        fractions, doubt = ink_fractions(planes, whole, layer)
    intact = planes[..., 1].contiguous()
    share = intact / intact.sum(dim=(1, 2), keepdim=True)

    # The grade is the one that K-means gives: the solid clusters are whole, and rubber is bare.
    kinds = [
        classify(*pair)[0] for pair in zip(fractions.detach().numpy(), intact.numpy(), strict=True)
    ]
    kinds = torch.from_numpy(np.array(kinds))
    solid, capped = share * (kinds == INK) + 1e-9, fractions.clamp(max=1)
    level = (solid * capped).sum(dim=(1, 2)) / solid.sum(dim=(1, 2))
    excess = (share * capped * (kinds != RUBBER)).sum(dim=(1, 2)) / level.clamp(min=0.5) - inked
    # The logarithm keeps hopeless marks from drowning the rest. To overrate by much is unsafe.
    grade = 0.03 * (1 + (excess**2 + 0.001**2).sqrt() / 0.01).log() + (excess - 0.04).relu()
    misses = fractions - kept
    pixels = (share * ((misses**2 + 0.05**2).sqrt() - 0.05)).sum(dim=(1, 2))
    beyond = excess.detach() - doubt
    quantile = torch.maximum(0.99 * beyond, -0.01 * beyond)
    return [12 * pixels.mean(), 18 * grade.mean(), 15 * quantile.mean()]


def _turned(pictures, mirrored, upside_down, transposed):
    pictures = pictures.flip([axis for axis, flip in ((1, upside_down), (2, mirrored)) if flip])
    return (pictures.transpose(1, 2) if transposed else pictures).contiguous()


def fit_blob_judge(labels, levels, rings, steps):
    """Few blobs are marks. They make up a quarter of each batch, and the odds allow for that."""
    marks, others = np.flatnonzero(labels), np.flatnonzero(labels == 0)
    favor = math.log(len(others) / len(marks) / 3)

    def batch(rng):
        chosen = np.append(rng.choice(marks, 128), rng.choice(others, 384))
        turn = rng.choice((0, 8)) if rng.random() < 0.5 else rng.integers(16)
        spokes = (np.arange(16) * rng.choice((1, -1)) + turn) % 16
        return chosen, torch.from_numpy(rings[chosen][..., spokes])

    return _fit_judge(lambda *inputs: blob_odds(*inputs) + favor, labels, levels, batch, steps, 0)


def fit_reading_judge(labels, measured, tiles, steps):
    def batch(rng):
        chosen = rng.integers(len(labels), size=192)
        return chosen, _turned(torch.from_numpy(tiles[chosen]), *rng.random(3) < 0.5)

    return _fit_judge(reading_odds, labels, measured, batch, steps, 0.12)


def _fit_judge(judge, labels, features, batch, steps, noise):
    """`batch` draws examples and their pictures. `noise` blurs each feature, in its deviations."""
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-3

    def losses(layer, rng):
        chosen, pictures = batch(rng)
        rows = torch.from_numpy((features[chosen] - mean) / spread)
        with torch.autocast("cpu"):
            odds = judge(rows + noise * torch.randn_like(rows), pictures.float(), layer).float()
        wanted = torch.from_numpy(labels[chosen]).float()
        return [functional.binary_cross_entropy_with_logits(odds, wanted)]

    weights = fit(losses, steps, pace=1.5, decay=0.1)
    (first,) = (each for name, each in weights.items() if name.endswith("/first"))
    first[:-1] /= spread[:, None]  # It takes over the scaling of the features.
    first[-1] -= mean @ first[:-1]
    return weights
