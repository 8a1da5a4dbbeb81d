"""Both presets on a folder of close-ups, by group, and the paper's by its own protocol too.

    python -m tests.benchmarks.surface_close_ups DIR GROUPS.csv

The paper's protocol is ten random splits of 80% to 20%, which take no notice of groups.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.model_selection import ShuffleSplit

from linesvc.domain.progress import silent
from linesvc.training.closeups.model import Kind
from linesvc.training.datasets import sorted_pictures
from linesvc.training.evaluation.metrics import Metrics
from linesvc.training.jobs import CloseUps, cross_validate


def random_splits(close_ups: CloseUps) -> Metrics:
    alone = [replace(picture, group=n) for n, picture in enumerate(close_ups.pictures)]
    close_ups = replace(close_ups, pictures=alone)
    scored = []
    for train, test in ShuffleSplit(10, test_size=0.2, random_state=0).split(alone):
        scored += close_ups.part(train).assess(close_ups.part(test))
    return Metrics(scored)


def report(name: str, metrics: Metrics) -> None:
    print(
        f"{name}: HOG {metrics.hog_accuracy:.1%}, LBP {metrics.lbp_accuracy:.1%}, "
        f"fused {metrics.accuracy:.1%}, AUROC {metrics.auroc:.3f}"
    )
    curve = (
        f"{weight:.1f} {metrics.accuracy_with(weight):.1%}" for weight in np.linspace(0, 1, 11)
    )
    print("  by the weight of HOG:", ", ".join(curve), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("groups", type=Path)
    arguments = parser.parse_args()
    pictures = sorted_pictures(arguments.folder, arguments.groups, print)
    for kind in (Kind.PAPER, Kind.CLOSE_UP):
        close_ups = CloseUps.read(pictures, kind, silent, print)
        report(f"{kind}, 5 folds by group", Metrics(cross_validate(close_ups, 5, silent)))
        if kind is Kind.PAPER:
            report(f"{kind}, random splits", random_splits(close_ups))


if __name__ == "__main__":
    main()
