"""The network that says where each ray crosses the bead and the shoulder."""

from pathlib import Path

import torch
from torch import Tensor, nn

from linesvc.domain.progress import Progress
from linesvc.training.networks.descent import descend, export, make_examples
from linesvc.training.networks.outline_examples import looks_at_a_tire
from linesvc.vision.tire.rays import UNSEEN
from linesvc.vision.tire.search import COLUMNS, RAYS

_SCENES = 7500
_STEPS = 24000
_BATCH = 8
_CHANNELS = 24
_STRIDE = 4  # So many samples of a ray make one place.
_DILATIONS = (1, 2, 4, 8, 12, 3, 1)
_REACH_RAYS = (2, 3, 30, 3, 30, 4, 2)


class _Block(nn.Module):
    """Mixes each ray with those beside it or with all, and then convolves along the rays."""

    def __init__(self, dilation: int, reach_rays: float) -> None:
        super().__init__()
        apart = (torch.arange(RAYS)[:, None] - torch.arange(RAYS) + RAYS // 2) % RAYS - RAYS // 2
        self._around = (-((apart / reach_rays) ** 2)).clamp(-20).softmax(1)
        self.share = nn.Parameter(torch.linspace(0, 1, _CHANNELS))
        self.along = nn.Conv2d(_CHANNELS, _CHANNELS, (1, 3), 1, (0, dilation), (1, dilation))

    def forward(self, state: Tensor) -> Tensor:
        """(n, channels, rays, places)"""
        mixing = torch.lerp(torch.eye(RAYS), self._around, self.share[:, None, None])
        return torch.add(state, self.along(mixing @ state.relu()))


class OutlineNetwork(nn.Module):
    """From levels (n, rays, columns) to probabilities (n, bead and shoulder, rays, columns)."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Linear(5 * _STRIDE, _CHANNELS)
        self.blocks = nn.Sequential(*map(_Block, _DILATIONS, _REACH_RAYS))
        self.head = nn.Linear(_CHANNELS, 2 * _STRIDE)

    def logits(self, levels: Tensor) -> Tensor:
        """With one more column, which stands for "nowhere"."""
        seen, log = (levels > UNSEEN).float(), torch.log(levels + 5)
        step = nn.functional.pad(
            (log[..., 1:] - log[..., :-1]) * seen[..., 1:] * seen[..., :-1], (1, 0)
        )
        middle = log[..., COLUMNS // 2 - 8 : COLUMNS // 2 + 8].mean((1, 2), keepdim=True)
        step, unlike = 2 * step / (step.abs() + 0.15), (log - middle) * seen
        planes = [step, step.abs(), 3 * unlike / (unlike.abs() + 0.6), (log - 4) * seen, seen]
        by_place = torch.stack(planes, 3).reshape(-1, RAYS, COLUMNS // _STRIDE, 5 * _STRIDE)
        state = self.blocks(self.stem(by_place).permute(0, 3, 1, 2))
        places = self.head(state.relu().permute(0, 2, 3, 1))
        columns = places.reshape(-1, RAYS, COLUMNS, 2).permute(0, 3, 1, 2)
        return nn.functional.pad(columns, (0, 1))

    def forward(self, levels: Tensor) -> Tensor:
        return self.logits(levels).softmax(3)[..., :-1]


def fit(path: Path, seed: int, share: float, progress: Progress) -> None:
    examples = make_examples(looks_at_a_tire, seed, share * _SCENES, progress)
    network = OutlineNetwork()
    descend(network, _loss, examples, round(share * _STEPS) + 1, _BATCH, progress)
    export(network, {"levels": examples[0][:1].float()}, path)


def _loss(network: OutlineNetwork, levels: Tensor, crossings: Tensor) -> Tensor:
    """Cross-entropy, with each crossing shared between the two columns beside it."""
    brightness, contrast = (torch.randn(len(levels), 1, 1) * each for each in (0.25, 0.12))
    changed = (55 * brightness.exp() * (levels.clamp(0) / 55) ** contrast.exp()).clamp(0, 255)
    grain = torch.randn_like(levels) * 0.12 * torch.rand(len(levels), 1, 1) ** 2
    levels = torch.where(levels > UNSEEN, changed * grain.exp(), levels)
    wanted = (1 - (torch.arange(COLUMNS) - crossings[..., None]).abs()).relu()
    wanted = wanted * (levels > UNSEEN)[:, None]
    wanted = torch.cat([wanted, 1 - wanted.sum(3, keepdim=True)], 3)
    return -(wanted * network.logits(levels).log_softmax(3)).sum(3).mean()
