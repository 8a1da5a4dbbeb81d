"""Fits one of the surface's two networks, on rendered pictures alone. It needs PyTorch.

    python -m tests.benchmarks.surface_network {new,known} [--stock FILE] [--resume] [--write]

Rendering the stock takes three minutes on two cores and 5 GB; a --stock that exists is used as it
is. Fitting takes half an hour on one. `--write` replaces that network's part of
linesvc/vision/surface/weights.npz. Judge the result by `surface_whole_tires`, whose molds and
damage it never saw. The stored weights took more steps, in several runs with `--resume`,
between which the stock gained kinds of damage. So a new fit does not repeat them.
"""

import argparse
import functools
import pickle
from pathlib import Path

import cv2
import numpy as np

from linesvc.vision.network import stored_weights
from linesvc.vision.surface.verifier import log_odds
from tests.benchmarks.surface_examples import SOUND, example
from tests.benchmarks.surface_stock import stock_of

PACKAGE, PIECES = "linesvc.vision.surface", 4


def losses(stock, known, layer, rng):
    """No sound square may stand out. Most of a defect should, and some part of it must."""
    import torch
    from torch.nn.functional import softplus

    inputs, owners = zip(*(example(rng, stock, known) for _ in range(PIECES)), strict=True)
    earlier = np.cumsum([0, *(each.max(initial=SOUND) for each in owners)])
    numbered = [
        np.where(each > 0, each + n, each) for each, n in zip(owners, earlier, strict=False)
    ]
    owners = torch.from_numpy(np.stack(numbered)).long()
    with torch.autocast("cpu"):
        odds = log_odds(torch.from_numpy(np.stack(inputs)), layer).float()
    damaged, defects = odds[owners > SOUND], owners[owners > SOUND]
    best = torch.full((int(owners.max()) + 1,), 30.0)
    best = best.scatter_reduce(0, defects, damaged, "amax", include_self=False)
    return [
        softplus(odds[owners == SOUND]).sum() / (12 * PIECES),
        (softplus(-damaged) / torch.bincount(defects)[defects]).sum() / (8 * PIECES),
        softplus(2 - best).sum() / (8 * PIECES),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("molds", choices=("new", "known"))
    parser.add_argument("--steps", type=int, default=41_000)
    parser.add_argument("--lots", type=int, default=72, help="of stock, each with one mold")
    parser.add_argument("--stock", type=Path)
    parser.add_argument("--resume", action="store_true", help="start from the stored weights")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    if options.stock and options.stock.exists():
        stock = pickle.loads(options.stock.read_bytes())
    else:
        stock = stock_of(options.lots)
        if options.stock:
            options.stock.write_bytes(pickle.dumps(stock))
    from tests.benchmarks import descent  # Only now, so that --help needs no PyTorch.

    cv2.setNumThreads(1)
    lesson = functools.partial(losses, stock, options.molds == "known")
    start = stored_weights(PACKAGE) if options.resume else None
    weights = descent.fit(lesson, options.steps, pace=0.6 if start else 1.2, start=start)
    if options.write:
        descent.store(PACKAGE, weights)


if __name__ == "__main__":
    main()
