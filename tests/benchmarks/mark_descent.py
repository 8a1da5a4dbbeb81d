"""Gradient descent on the marks' networks, with PyTorch."""

import numpy as np
import torch
from torch.nn import functional

from linesvc.vision.marks.classifier import log_odds
from linesvc.vision.marks.coverage import INK, RUBBER, classify
from linesvc.vision.marks.relief import ink_fractions

RATE = 0.002


class Descent:
    """Muon for the wide layers and Adam for the rest. A layer is made when it is first used.

    `losses` takes a `Layer` and a random generator, and returns the losses on one batch.
    """

    def __init__(self, losses, decay=0.05):
        torch.manual_seed(0)
        self.losses, self.layers, self.rng = losses, {}, np.random.default_rng(0)
        losses(self.layer, self.rng)
        self.all = [each for pair in self.layers.values() for each in pair]
        wide = [each for each in self.all if each.ndim == 2 and min(each.shape) > 15]
        rest = [each for each in self.all if each.ndim == 1 or min(each.shape) <= 15]
        self.optimizers = (
            torch.optim.Muon(wide, weight_decay=decay, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(rest, betas=(0.9, 0.99), fused=True),
        )

    def layer(self, name, source, channels, kernel=1, stride=1, raw=False):
        if name not in self.layers:
            inputs = kernel * kernel * source.shape[-1]
            size = 0.5 if channels == source.shape[-1] else 1.2
            size *= (0.02 if name.endswith(("gain", "out")) else 1) / inputs**0.5
            pair = size * torch.randn(channels, inputs), torch.zeros(channels)
            self.layers[name] = [each.requires_grad_() for each in pair]
        (weights, bias), source = self.layers[name], source if raw else source.relu()
        if kernel == 1:
            return functional.linear(source, weights, bias)
        weights = weights.reshape(channels, kernel, kernel, -1).permute(0, 3, 1, 2)
        rim = (kernel - stride) // 2
        result = functional.conv2d(source.permute(0, 3, 1, 2), weights, bias, stride, rim)
        return result.permute(0, 2, 3, 1)

    def step(self, pace):
        """Learn from one batch, at this share of the full rate, and return the losses."""
        losses = self.losses(self.layer, self.rng)
        sum(losses).backward()
        torch.nn.utils.clip_grad_norm_(self.all, 3.0)
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = RATE * pace
            optimizer.step()
            optimizer.zero_grad()
        return [each.item() for each in losses]

    def weights(self):
        return {
            name: torch.vstack([weights.T, bias]).detach().numpy()
            for name, (weights, bias) in self.layers.items()
        }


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


def fit(losses, steps, pace=1.0, decay=0.05):
    """The weights, at a rate that falls to nothing."""
    descent = Descent(losses, decay)
    for step in range(steps):
        total = sum(descent.step(pace * min((step + 1) / 60, 1 - step / steps)))
        if step % 1000 == 0:
            print(f"step {step}: loss {total:.3f}", flush=True)
    return descent.weights()


def fit_judge(judge, table, steps, noise):
    """A row of `table` ends with its label. `noise` blurs each feature, in its own deviations."""
    features, labels = table[:, :-1], table[:, -1]
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-3

    def losses(layer, rng):
        chosen = rng.integers(len(labels), size=512)
        rows = torch.from_numpy((features[chosen] - mean) / spread)
        odds = log_odds(judge, rows + noise * torch.randn_like(rows), layer)
        return [functional.binary_cross_entropy_with_logits(odds, torch.from_numpy(labels[chosen]))]

    weights = fit(losses, steps, pace=2.0, decay=0.05 + noise)
    first = weights[f"{judge}/first"]  # It takes over the scaling of the features.
    first[:-1] /= spread[:, None]
    first[-1] -= mean @ first[:-1]
    return weights
