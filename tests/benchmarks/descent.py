"""Gradient descent on the small networks, with PyTorch."""

import tempfile
from importlib import resources
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch.nn import functional

RATE = 0.002


class Descent:
    """Muon for the wide layers and Adam for the rest. A layer is made when it is first used.

    `losses` takes a `Layer` and a random generator, and returns the losses on one batch.
    """

    def __init__(self, losses, decay=0.05, start=None):
        torch.manual_seed(0)
        self.losses, self.layers, self.rng = losses, {}, np.random.default_rng(int(bool(start)))
        losses(self.layer, self.rng)
        for name, (weights, bias) in self.layers.items() if start else ():
            weights.data, bias.data = (
                torch.tensor(start[name][:-1].T.copy()),
                torch.tensor(start[name][-1]),
            )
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


def fit(losses, steps, pace=1.0, decay=0.05, start=None):
    """The weights, from those at the `start` if any, at a rate that falls to nothing."""
    descent, totals = Descent(losses, decay, start), []
    for step in range(steps):
        totals.append(sum(descent.step(pace * min((step + 1) / 60, 1 - step / steps))))
        if step % 1000 == 0:
            print(f"step {step}: loss {np.mean(totals[-1000:]):.3f}", flush=True)
    return descent.weights()


def store(package, weights):
    """Replace these layers among a package's weights. Two fits may end at once."""
    file = resources.files(package) / "weights.npz"
    with FileLock(Path(tempfile.gettempdir(), "linesvc-weights.lock")):
        others = dict(np.load(file)) if file.is_file() else {}
        np.savez(file, **{name: np.float16(each) for name, each in (others | weights).items()})
