"""What the fitting of all networks shares: examples made on all cores, and gradient descent."""

import math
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

_TOP_RATE = 0.005
_WEIGHT_DECAY = 0.02


def make_examples(
    make: Callable[[int], Examples], seed: int, scenes: float, progress: Progress
) -> list[torch.Tensor]:
    """Each scene gives a few examples. The number of cores changes nothing but the time."""
    parts, seeds = [], range(seed * 10**6, seed * 10**6 + round(scenes) + 1)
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
    """One cycle of the learning rate. `loss` takes the network and a batch.

    The convolutions are fitted by Muon, which needs fewer steps, and all else by AdamW.
    """
    momenta = {each: torch.zeros_like(each) for each in network.parameters() if each.ndim == 4}
    others = [each for each in network.parameters() if each.ndim < 4]
    optimizer = torch.optim.AdamW(others, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _TOP_RATE, steps + 1, pct_start=0.04, anneal_strategy="linear"
    )
    for step in range(1, steps + 1):
        rows = torch.randint(len(examples[0]), (batch,))
        network.zero_grad()
        torch.autograd.backward(loss(network, *(each[rows].float() for each in examples)))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for weights, momentum in momenta.items():
            _muon_step(weights, momentum, float(schedule.get_last_lr()[0]))
        optimizer.step()
        schedule.step()
        progress("Fitting", step, steps)


def _muon_step(weights: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """A step of Nesterov's momentum, made about orthogonal by Newton-Schulz iteration.

    PyTorch's own Muon takes no convolutions, and is slow on a processor.
    """
    assert weights.grad is not None
    step = weights.grad.lerp(momentum.lerp_(weights.grad, 0.05), 0.95).flatten(1)
    step = step / (step.norm() + 1e-7)
    for _ in range(5):
        square = step @ step.T
        step = 3.4445 * step + (2.0315 * square @ square - 4.775 * square) @ step
    like_adam = 0.2 * math.sqrt(max(step.shape))
    weights.data.mul_(1 - rate * _WEIGHT_DECAY).sub_(step.view(weights.shape) * (rate * like_adam))


def turned_any_way(*pictures: torch.Tensor) -> list[torch.Tensor]:
    """All turned and mirrored alike, in their last two dimensions."""
    turns, mirrored = int(torch.randint(4, ())), bool(torch.randint(2, ()))
    return [each.rot90(turns, (-2, -1)).flip((-1,) * mirrored) for each in pictures]


def export(network: torch.nn.Module, inputs: dict[str, torch.Tensor], path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):  # The newer exporter needs two more packages.
        torch.onnx.export(
            network.eval(), tuple(inputs.values()), path, input_names=[*inputs], dynamo=False
        )
