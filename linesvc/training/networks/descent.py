"""What the fitting of all networks shares: examples made on all cores, and gradient descent."""

import multiprocessing
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from linesvc.domain.progress import Progress

Examples = Sequence[NDArray[np.generic]]
"""Arrays with one example in each row: first the network's inputs, then what it should say."""


def make_examples(
    make: Callable[[int], Examples], seeds: range, progress: Progress
) -> list[torch.Tensor]:
    """Each seed gives a few examples. The number of cores changes nothing but the time."""
    parts = []
    with multiprocessing.get_context("spawn").Pool(None, cv2.setNumThreads, (1,)) as pool:
        for part in pool.imap(make, seeds, chunksize=4):
            parts.append(part)
            progress("Rendering examples", len(parts), len(seeds))
    return [torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*parts, strict=True)]


def descend(
    network: torch.nn.Module,
    loss: Callable[..., torch.Tensor],
    examples: Sequence[torch.Tensor],
    steps: int,
    batch: int,
    progress: Progress,
) -> None:
    """AdamW with one cycle of the learning rate. `loss` takes the network and a batch."""
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.005, steps + 1, pct_start=0.1)
    for step in range(1, steps + 1):
        rows = torch.randint(len(examples[0]), (batch,))
        optimizer.zero_grad()
        torch.autograd.backward(loss(network, *(each[rows].float() for each in examples)))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        progress("Fitting", step, steps)


def turned_any_way(*pictures: torch.Tensor) -> list[torch.Tensor]:
    """All turned and mirrored alike, in their last two dimensions."""
    turns, mirrored = int(torch.randint(4, ())), bool(torch.randint(2, ()))
    return [each.rot90(turns, (-2, -1)).flip((-1,) * mirrored) for each in pictures]


def export(network: torch.nn.Module, inputs: dict[str, torch.Tensor], path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):  # The newer exporter needs two more packages.
        torch.onnx.export(
            network.eval(), tuple(inputs.values()), path, input_names=[*inputs], dynamo=False
        )
