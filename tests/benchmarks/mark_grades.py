"""The default grade, the paper's and Otsu's, on rendered marks whose inked share is known.

    python -m tests.benchmarks.mark_grades [--count 1000] [--rubber FOLDER] [--published]

Ink shade, light, rubber, blur and noise vary, and the default recipe is used throughout. With
`--rubber`, marks are painted over crops of the photographs in that folder, dimmed if they are
brighter than rubber can be, and take on 40% to 100% of the shadows and sheen under them.
The default method recognizes each shape. The other two are told it.
"""

import argparse
import functools
import io
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from PIL import Image

from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.recipe import Recipe, Stamps
from linesvc.files.pictures import pictures_in, read_frame
from linesvc.vision.marks import coverage
from linesvc.vision.marks.patch import Method, grade_patch
from linesvc.vision.marks.rating import rate
from sim.render.impressions import any_impression
from sim.render.paint import light_in
from sim.render.sensor import mosaic
from sim.render.stamp import Impression, paint_mark

PATCH_MM = 19.2
BRIGHTEST_RUBBER = 115
cached_frame = functools.lru_cache(400)(read_frame)


@dataclass(frozen=True)
class Sample:
    truth: Impression
    patch: Pixels


def rubber(side: int, photos: list[Path], rng: np.random.Generator) -> np.ndarray:
    if not photos:
        grain = cv2.GaussianBlur(rng.normal(0, 0.3, (side, side)), (0, 0), 1.5)[..., None]
        return rng.uniform(25, BRIGHTEST_RUBBER) * (1 + grain) * rng.uniform(0.96, 1.04, 3)
    photo = cached_frame(photos[rng.integers(len(photos))]).rgb()
    span = min(side * rng.integers(1, 4), *photo.shape[:2])
    top, left = (rng.integers(length - span + 1) for length in photo.shape[:2])
    crop = photo[top : top + span, left : left + span]
    crop = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA).astype(float)
    return crop * min(1.0, BRIGHTEST_RUBBER / max(crop.max(axis=2).mean(), 1))


def photograph(
    mark: Impression, recipe: Recipe, photos: list[Path], gamma: float, rng: np.random.Generator
) -> Pixels:
    """A third of the patches pass through a Bayer filter, and a third through JPEG."""
    side = round(PATCH_MM / recipe.mm_per_px)
    stencil = np.zeros((side, side, 3), np.uint8)
    x, y = side * rng.uniform(0.44, 0.54, 2)
    paint_mark(stencil, replace(mark, ink=(255, 255, 255)), x, y, 1 / recipe.mm_per_px)
    inked = stencil / 255
    ink = np.clip(
        recipe.inks[mark.color] + rng.uniform(-25, 15, 3) * (mark.color != "white"), 0, 255
    )
    ink *= rng.uniform(0.88, 1.0)
    under = rubber(side, photos, rng).clip(0)
    shade = light_in(under, rng.uniform(0.4, 1) if photos else 0)[..., None]
    sheen = np.median(under) * np.maximum(shade**2 - 1, 0) * 0.7
    light = inked * (ink * shade + sheen) ** gamma + (1 - inked) * under**gamma
    seen = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.5, 1.1)) ** (1 / gamma)
    seen = seen * rng.uniform(0.8, 1.1) + rng.normal(0, rng.uniform(1, 5), seen.shape)
    patch = seen.round().clip(0, 255).astype(np.uint8)
    match rng.integers(3):
        case 0:
            return Frame(mosaic(patch), "BayerRG8").rgb()
        case 1:
            file = io.BytesIO()
            Image.fromarray(patch).save(file, "JPEG", quality=int(rng.integers(80, 96)))
            return np.array(Image.open(file))
    return patch


def grades(samples: list[Sample], recipe: Recipe, method: Method) -> np.ndarray:
    """Rows of true share, limit, completeness, level and whether qualified."""
    rows = []
    for sample in samples:
        shape = sample.truth.shape
        told = None if method is Method.DEFAULT else shape
        mark = grade_patch(sample.patch, recipe, told, method).mark
        limit = recipe.qualified_above(shape)
        rows.append((sample.truth.inked, limit, mark.completeness, mark.level, mark.qualified))
    return np.array(rows)


def report_worn(name: str, samples: list[Sample], recipe: Recipe, method: Method) -> None:
    started_s = time.process_time()
    truth, limit, completeness, level, qualified = grades(samples, recipe, method).T
    each_ms = 1000 * (time.process_time() - started_s) / len(samples)
    true_level = [rate(*pair) for pair in zip(truth.tolist(), limit.tolist(), strict=True)]
    clear, far_under = abs(truth - limit) > 3, truth <= limit - 10
    print(
        f"  {name}: mean error {abs(completeness - truth).mean():.2f}, "
        f"level right {np.mean(level == true_level):.1%}, "
        f"qualified or not {np.mean((qualified == (truth > limit))[clear]):.2%}, "
        f"10 under and qualified {qualified[far_under].sum():.0f} of {far_under.sum()}, "
        f"{each_ms:.1f} ms"
    )


def by_threshold(limit: float) -> Callable[..., tuple[Pixels, np.ndarray]]:
    """What stands in for K-means in the ablation. At 0, each pixel weighs its own fraction."""

    def classify(fractions: np.ndarray, _: np.ndarray) -> tuple[Pixels, np.ndarray]:
        inked = fractions > limit
        return np.uint8(coverage.INK * inked), np.float64(inked if limit else fractions)

    return classify


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rubber", type=Path)
    parser.add_argument("--mm-per-px", type=float, default=0.4)
    parser.add_argument("--hole-mm", type=float, default=5.5)
    parser.add_argument("--published", action="store_true", help="also the paper's method and Otsu")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    recipe = Recipe(mm_per_px=options.mm_per_px, stamps=Stamps(hole_mm=options.hole_mm))
    photos = pictures_in(options.rubber) if options.rubber else []
    methods = list(Method) if options.published else [Method.DEFAULT]
    rng = np.random.default_rng(options.seed)

    def draw(count: int, gamma: float, **changes: Callable[[], float]) -> list[Sample]:
        samples = []
        for _ in range(count):
            mark = replace(any_impression(rng), opacity=1.0, stamps=recipe.stamps)
            mark = replace(mark, **{name: change() for name, change in changes.items()})
            samples.append(Sample(mark, photograph(mark, recipe, photos, gamma, rng)))
        return samples

    for gamma in (1.0, 2.2):
        print(f"{options.count} worn marks, camera with gamma {gamma}, not stated")
        samples = draw(options.count, gamma)
        for method in methods:
            report_worn(method.value, samples, recipe, method)
        for limit in (0.5, 0.85, 0) if gamma == 1 else ():
            with mock.patch.object(coverage, "classify", by_threshold(limit)):
                report_worn(
                    f"threshold {limit} for K-means" if limit else "no clusters",
                    samples,
                    recipe,
                    Method.DEFAULT,
                )
    for name, count, changes in (
        ("intact", options.count, {}),
        ("shrunken to 35-88%", options.count // 5, {"scale": lambda: rng.uniform(0.35, 0.88)}),
        ("faded to 15-35%", options.count // 5, {"opacity": lambda: rng.uniform(0.15, 0.35)}),
    ):
        samples = draw(max(count, 1), 1.0, inked=lambda: 100.0, **changes)
        counts = [f"{each} {grades(samples, recipe, each)[:, 4].sum():.0f}" for each in methods]
        print(f"{len(samples)} marks {name}, qualified: {', '.join(counts)}")


if __name__ == "__main__":
    main()
