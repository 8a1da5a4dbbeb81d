"""The network that names the ink on a tile."""

from pathlib import Path

import torch
from torch import Tensor, nn

from linesvc.domain.progress import Progress
from linesvc.training.networks.descent import descend, export, make_examples, turned_any_way
from linesvc.training.networks.layers import Residual
from linesvc.training.networks.naming_examples import tiles_of_a_tire
from linesvc.vision.marks.naming import NEITHER

_TIRES = 420
_STEPS = 12000
_BATCH = 64


def _halving(before: int, after: int, kernel: int = 3) -> nn.Module:
    down = nn.Conv2d(before, after, kernel, 2, 1, bias=False)
    return nn.Sequential(down, nn.BatchNorm2d(after), nn.ReLU())


class NamingNetwork(nn.Module):
    """From `naming_inputs` to the probability of each class."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_halving(2, 16, 4), _halving(16, 32))
        self.facts = nn.Linear(4, 32)
        self.coarse = nn.Sequential(
            Residual(32), _halving(32, 64), Residual(64), _halving(64, 96), Residual(96)
        )
        self.head = nn.Sequential(nn.Linear(2 * 96 + 4, 96), nn.ReLU(), nn.Linear(96, NEITHER + 1))

    def logits(self, planes: Tensor, facts: Tensor) -> Tensor:
        state = self.coarse(self.fine(planes) + self.facts(facts)[..., None, None])
        middle = state[..., 1:3, 1:3].mean((2, 3))
        return torch.as_tensor(self.head(torch.cat([state.mean((2, 3)), middle, facts], 1)))

    def forward(self, planes: Tensor, facts: Tensor) -> Tensor:
        return self.logits(planes, facts).softmax(1)


def fit(path: Path, seed: int, share: float, progress: Progress) -> None:
    examples = make_examples(tiles_of_a_tire, seed, share * _TIRES, progress)
    network = NamingNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    descend(network, _loss, examples, round(share * _STEPS) + 1, _BATCH, progress)
    export(network, {"planes": examples[0][:1].float(), "facts": examples[1][:1]}, path)


def _loss(network: NamingNetwork, planes: Tensor, facts: Tensor, classes: Tensor) -> Tensor:
    """The facts are shaken, so that the network goes by shapes more than by a camera's levels."""
    (planes,) = turned_any_way(planes * (1 + 0.1 * torch.randn(len(planes), 2, 1, 1)))
    shaken = facts + torch.randn_like(facts) * torch.tensor([0.4, 0.25, 0.15, 0.05])
    logits = network.logits(planes.contiguous(memory_format=torch.channels_last), shaken)
    return nn.functional.cross_entropy(logits, classes.long())
