"""Fits the marks' networks, on rendered pictures alone. It needs PyTorch.

    python -m tests.benchmarks.mark_classifier {judges,relief} [--effort 1] [--write]

`--write` replaces their part of linesvc/vision/marks/weights.npz. Do that after any change to what
they are given, and judge the result by `mark_grades`, `mark_swatches` and `mark_finding`, whose
pictures they never saw. The stored judges pick the examples for the next, so a new fit does not
repeat them bit for bit.
"""

import argparse
import functools
import math
from collections import defaultdict

import cv2
import numpy as np

from linesvc.vision.marks.blob_judge import blob_odds
from linesvc.vision.marks.reading_judge import prior
from linesvc.vision.network import stored_layers
from tests.benchmarks.mark_examples import UNCLEAR, classifier_examples, relief_examples

PACKAGE = "linesvc.vision.marks"


def fit_relief(descent, scaled):
    by_size = defaultdict(list)
    for seed in range(scaled(6000)):
        for example in relief_examples(seed):
            by_size[len(example[0])].append(example)
    groups = [_columns(rows) for rows in by_size.values()]
    return descent.fit(functools.partial(descent.relief_losses, groups), scaled(24_000))


def fit_judges(descent, scaled):
    blobs, readings = [], []
    for seed in range(scaled(9000)):
        for blob, blob_label, reading, label in classifier_examples(seed):
            if blob_label != UNCLEAR:
                blobs.append((blob_label, *blob))
            if label != UNCLEAR:
                readings.append((label, *reading, *blob))
    weights = descent.fit_blob_judge(*_columns(blobs), scaled(70_000))
    stored_layers(PACKAGE).update(weights)
    labels, measured, tiles, levels, rings = _columns(readings)
    measured[:, 0] = prior(blob_odds(levels, rings.astype(np.float32)))
    return weights | descent.fit_reading_judge(labels, measured, tiles, scaled(45_000))


def _columns(rows):
    return [np.array(each) for each in zip(*rows, strict=True)]


def main():
    fits = {"judges": fit_judges, "relief": fit_relief}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", choices=fits)
    parser.add_argument("--effort", type=float, default=1, help="1 takes half an hour and 15 GB")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    from tests.benchmarks import descent, mark_descent  # Only now, so that --help needs no PyTorch.

    cv2.setNumThreads(1)
    fitted = fits[options.networks](mark_descent, lambda full: math.ceil(options.effort * full))
    if options.write:
        descent.store(PACKAGE, fitted)


if __name__ == "__main__":
    main()
