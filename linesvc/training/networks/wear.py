"""The network that tells wear from shade."""

from pathlib import Path

import torch
from torch import Tensor, nn

from linesvc.domain.progress import Progress
from linesvc.training.networks.descent import descend, export, make_examples, turned_any_way
from linesvc.training.networks.layers import Residual
from linesvc.training.networks.wear_examples import marks_on_a_tire

_TIRES = 200
_STEPS = 23000
_BATCH = 16
_FINE = 24  # This and the next two are channels.
_MIDDLE = 32
_COARSE = 48
_PLANES = 7
_FACTS = 7
_DOUBT_QUANTILE = 0.99


def _halving(before: int, after: int, blocks: int) -> nn.Module:
    down = nn.Conv2d(before, after, 2, 2, bias=False)
    return nn.Sequential(
        down, nn.BatchNorm2d(after), nn.ReLU(), *(Residual(after) for _ in range(blocks))
    )


class WearNetwork(nn.Module):
    """A U-Net. From `wear_inputs` to each pixel's share, and to the growth and the doubt (n, 2)."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(_PLANES, _FINE, 4, 2, 1)
        self.facts = nn.Sequential(nn.Linear(_FACTS, _COARSE), nn.ReLU(), nn.Linear(_COARSE, _FINE))
        self.fine = Residual(_FINE)
        self.middle = _halving(_FINE, _MIDDLE, 1)
        self.coarse = _halving(_MIDDLE, _COARSE, 2)
        self.summary = nn.Sequential(nn.Linear(_COARSE + _FACTS, 96), nn.ReLU())
        self.gains = nn.Linear(96, _FINE)
        self.coarse_up = nn.ConvTranspose2d(_COARSE, _MIDDLE, 2, 2)
        self.middle_again = Residual(_MIDDLE)
        self.middle_up = nn.ConvTranspose2d(_MIDDLE, _FINE, 2, 2)
        self.fine_again = Residual(_FINE)
        self.out = nn.Sequential(nn.Conv2d(_FINE, 8, 3, padding=1), nn.PixelShuffle(2))
        self.head = nn.Linear(96, 2)

    def forward(self, planes: Tensor, facts: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(torch.relu(self.stem(planes) + self.facts(facts)[..., None, None]))
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        summary = self.summary(torch.cat([2 * coarse.mean((2, 3)), facts], 1))
        middle = self.middle_again(middle + self.coarse_up(coarse))
        fine = fine * (1 + self.gains(summary)[..., None, None]) + self.middle_up(middle)
        gain, offset = self.out(self.fine_again(fine)).unbind(1)
        lacking = planes[:, 0] / (3 * planes[:, 1] + 0.5)
        numbers = self.head(summary) * torch.tensor([0.3, 0.05])
        return 1 - (1 + gain / 2) * lacking - offset / 4, numbers


def fit(path: Path, seed: int, share: float, progress: Progress) -> None:
    examples = make_examples(marks_on_a_tire, seed, share * _TIRES, progress)
    network = WearNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    descend(network, _loss, examples, round(share * _STEPS) + 1, _BATCH, progress)
    export(network, {"planes": examples[0][:1].float(), "facts": examples[1][:1]}, path)


def _loss(
    network: WearNetwork, planes: Tensor, facts: Tensor, wanted: Tensor, truth: Tensor
) -> Tensor:
    """`wanted` (n, side, side) is each pixel's share, and `truth` (n, 2) inked share and growth."""
    planes, wanted = turned_any_way(planes, wanted)
    shares, numbers = network(planes.contiguous(memory_format=torch.channels_last), facts)
    weights = planes[:, 1] / planes[:, 1].sum((1, 2), keepdim=True)
    # Beyond 0 and 1 a share is clipped anyway.
    error = shares - wanted
    error = torch.where((shares > 1) & (wanted > 0.99) | (shares < 0) & (wanted < 0.01), 0, error)
    by_pixel = (weights * (error**2 + 0.1 * error.abs())).sum((1, 2))
    too_much = (weights * shares.clamp(0, 1)).sum((1, 2)) - truth[:, 0]
    short = too_much.detach() - numbers[:, 1]
    pinball = torch.maximum(_DOUBT_QUANTILE * short, (_DOUBT_QUANTILE - 1) * short)
    growth = (numbers[:, 0] - truth[:, 1]).abs()
    return torch.mean(10 * by_pixel + 8 * too_much.abs() + 20 * pinball + 0.2 * growth)
