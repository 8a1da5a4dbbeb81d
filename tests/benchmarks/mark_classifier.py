"""Fits the marks' classifier on rendered swatches, and says how it does on others.

    python -m tests.benchmarks.mark_classifier [--swatches 7000] [--write]

`--write` replaces linesvc/vision/marks/weights.py. Do that after any change to what the
classifier measures, or to the swatches. The last tenth of them is not fitted on.
"""

import argparse
import math
import textwrap
import warnings
from pathlib import Path

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from linesvc.vision.marks import weights
from linesvc.vision.marks.candidates import blob_candidates, candidates_beside
from linesvc.vision.marks.classifier import log_odds, measurements, radial_profiles
from linesvc.vision.marks.find import IS_MARK, WORTH_READING, recognize_window, window_at
from sim.render.swatch import Swatch, draw_swatch

MARK, OTHER, UNCLEAR = 1, 0, -1
HEADER = '''"""The classifier's two networks, fitted on rendered swatches alone. Do not edit them.

Written by `python -m tests.benchmarks.mark_classifier --swatches {count} --write`.
"""

import numpy as np
'''


def sizes_px(swatch: Swatch) -> list[float]:
    sizes_mm = (min(mark.stamps.sizes_mm[mark.shape], 12) * mark.scale for *_, mark in swatch.marks)
    return [size_mm / swatch.tire.mm_per_px for size_mm in sizes_mm]


def label_blobs(swatch: Swatch, blobs: np.ndarray) -> np.ndarray:
    """Each mark has one best candidate. The others on it teach nothing."""
    labels, best = np.full(len(blobs), OTHER), []
    for (x, y, mark), size_px in zip(swatch.marks, sizes_px(swatch), strict=True):
        apart = np.hypot(blobs[:, 0] - x, blobs[:, 1] - y) / size_px
        wrong_plane = blobs[:, 3] != (mark.color == "white")
        cost = apart + 0.5 * abs(np.log(blobs[:, 2] / size_px)) + 0.5 * wrong_plane
        labels[apart < 0.6] = UNCLEAR
        if (apart < 0.6).any():
            best.append(np.where(apart < 0.6, cost, math.inf).argmin())
    labels[best] = MARK
    return labels


def labeled_blobs(swatch: Swatch) -> tuple[np.ndarray, np.ndarray]:
    """The swatch's own candidates, and a sample of those beside its marks."""
    rgb, tire, stamps = swatch.rgb, swatch.tire, swatch.recipe.stamps
    own = blob_candidates(rgb, tire, stamps)
    beside = (candidates_beside(rgb, x, y, stamps, tire) for x, y, _ in swatch.marks)
    blobs = np.vstack([own, *beside])
    labels, numbers = label_blobs(swatch, blobs), np.arange(len(blobs))
    labels[: len(own)][label_blobs(swatch, own) == MARK] = MARK
    kept = (numbers < len(own)) | (labels == MARK) | (numbers % 7 == 0)
    return blobs[kept], labels[kept]


def label_reading(swatch: Swatch, x: float, y: float) -> int:
    apart = [
        math.hypot(x - at_x, y - at_y) / size_px
        for (at_x, at_y, _), size_px in zip(swatch.marks, sizes_px(swatch), strict=True)
    ]
    nearest = min(apart, default=math.inf)
    return MARK if nearest < 0.3 else UNCLEAR if nearest < 0.45 else OTHER


def fit(
    features: np.ndarray, labels: np.ndarray, units: int, rounds: int, penalty: float
) -> np.ndarray:
    """A network for `log_odds`, with the features' scaling folded in, rounded as it is stored."""
    features, labels = features[labels != UNCLEAR].astype(np.float32), labels[labels != UNCLEAR]
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    model = MLPClassifier(
        units, alpha=penalty, batch_size=512, tol=0, random_state=0, warm_start=True
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate, count in ((0.004, rounds), (0.0008, rounds // 4), (0.0002, rounds // 4)):
            model.set_params(max_iter=count, learning_rate_init=rate, n_iter_no_change=999)
            model.fit((features - mean) / spread, labels)
    hidden = model.coefs_[0].T / spread
    rows = np.column_stack([hidden, model.intercepts_[0] - hidden @ mean, model.coefs_[1]])
    bias = [*np.zeros(len(mean)), 1, *model.intercepts_[1]]
    return np.vstack([rows, bias]).astype(float).round(3)


def report(name: str, odds: np.ndarray, labels: np.ndarray, limit: float, swatches: int) -> None:
    kept, others = (odds[labels == kind] > limit for kind in (MARK, OTHER))
    print(f"{name}: keeps {kept.mean():.2%} of {len(kept)} marks", end=" ")
    print(f"and {others.sum() / swatches:.3f} other things a swatch")


def fit_both(swatches: list[Swatch]) -> dict[str, np.ndarray]:
    fitted = 9 * len(swatches) // 10
    found, labels = zip(*map(labeled_blobs, swatches), strict=True)
    rings = [
        radial_profiles(each.rgb, blobs, each.tire)
        for each, blobs in zip(swatches, found, strict=True)
    ]
    blob = fit(np.vstack(rings[:fitted]), np.hstack(labels[:fitted]), 40, 32, 0.02)
    odds = [log_odds(blob, each) for each in rings]
    rest = len(swatches) - fitted
    report("blobs", np.hstack(odds[fitted:]), np.hstack(labels[fitted:]), WORTH_READING, rest)

    rows = []
    for number, swatch in enumerate(swatches):
        # Somewhat more than the line reads, so that the second network knows the doubtful ones.
        for index in np.flatnonzero(odds[number] > WORTH_READING - 1):
            x, y, size_px, _ = found[number][index]
            if labels[number][index] == UNCLEAR and index % 5:
                continue
            tire, recipe = swatch.tire, swatch.recipe
            window, origin = window_at(swatch.rgb, round(x), round(y), size_px, tire, recipe)
            if seen := recognize_window(window, tire, recipe):
                label = label_reading(swatch, *np.add(seen.center, origin))
                rows.append([number, label, *measurements(seen, odds[number][index])])
    table = np.array(rows)
    known, unseen = table[table[:, 0] < fitted], table[table[:, 0] >= fitted]
    reading = fit(known[:, 2:], known[:, 1], 48, 64, 0.04)
    report("readings", log_odds(reading, unseen[:, 2:]), unseen[:, 1], IS_MARK, rest)
    return {"BLOB": blob, "READING": reading}


def write(networks: dict[str, np.ndarray], count: int) -> None:
    text = HEADER.format(count=count)
    for name, network in networks.items():
        numbers = textwrap.fill(" ".join(f"{each + 0:g}" for each in network.ravel()), 100)
        text += f'\n_{name} = """\n{numbers}\n"""\n'
        text += f"{name} = np.array(_{name}.split(), float).reshape{network.shape}\n"
    Path(weights.__file__).write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--swatches", type=int, default=7000)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    # Look-alikes vary more than marks do, and are the more common on a tire.
    count = options.swatches
    unmarked = [draw_swatch(count + seed, marked=0) for seed in range(3 * count // 7)]
    networks = fit_both([*unmarked, *map(draw_swatch, range(count))])
    if options.write:
        write(networks, options.swatches)


if __name__ == "__main__":
    main()
