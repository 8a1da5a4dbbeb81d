"""What the marks' networks learn from: rendered pictures, measured as the line measures them."""

import math

import cv2
import numpy as np

from linesvc.domain.recipe import Recipe, Stamps
from linesvc.vision.marks.blob_judge import blob_odds, ring_samples
from linesvc.vision.marks.candidates import blob_candidates, candidates_beside
from linesvc.vision.marks.edge_spread import fit_edge_spread
from linesvc.vision.marks.find import WORTH_READING, recognize_window, window_at
from linesvc.vision.marks.reading import recognize_ink, stamp_radius_px
from linesvc.vision.marks.reading_judge import measurements, tile
from linesvc.vision.marks.relief import box_around, differences
from linesvc.vision.marks.view import View
from sim.render.rubber import any_relief, lit_rubber
from sim.render.swatch import Swatch, draw_swatch
from sim.render.vignette import draw_vignettes
from tests.benchmarks.molded_sheets import molded_sheet

MARK, OTHER, UNCLEAR = 1, 0, -1


def relief_examples(seed):
    """The network's inputs, the share of ink that each pixel keeps, and that of the whole mark."""
    rng = np.random.default_rng([seed, 1])
    relief = None
    if seed % 2:
        zoom, light = rng.uniform(1.5, 4), molded_sheet(rng)[:256, :256, 0]
        relief = cv2.resize(3 * light, None, None, zoom, zoom, cv2.INTER_CUBIC)
    for drawn in draw_vignettes(seed, 40, relief):
        stamps = Stamps(hole_mm=11 * min(drawn.hole, 0.79))
        gamma = drawn.gamma if rng.random() < 0.2 else None
        recipe = Recipe(stamps=stamps, camera_gamma=gamma)
        error = math.exp(rng.normal(0, 0.02 if rng.random() < 0.85 else 0.08))
        view = View(stamps.sizes_mm[drawn.shape] / drawn.size_px * error)
        near, radius_px = (len(drawn.rgb) // 2,) * 2, stamp_radius_px(stamps, view.mm_per_px)
        seen = recognize_ink(drawn.rgb, near, radius_px, view, recipe, drawn.shape)
        if seen is None or seen.binning > 1:
            continue
        edge = fit_edge_spread(seen.mix, seen.distances, seen.outline, seen.view, recipe)
        distances = edge.outline.distances(drawn.rgb.shape, edge.view)
        box = box_around(distances)
        intact = edge.intact(distances[box])
        texels = cv2.merge([drawn.intact, drawn.inked])
        texels = cv2.GaussianBlur(texels, (0, 0), 0.5 / math.hypot(*drawn.placing[:, 0]))
        true = cv2.warpAffine(texels, drawn.placing, distances.shape)[box]
        true = cv2.GaussianBlur(true, (0, 0), math.sqrt(max(0.8 * edge.blur_px**2 - 0.25, 0.05)))
        # From a wrong outline it would learn to excuse what is lacking.
        if not abs(true[..., 0] - intact).sum() < 0.25 * true[..., 0].sum():
            continue
        planes, whole = differences(seen.mix.cropped(box), edge, intact)
        kept = np.ones(planes.shape[1:3], np.float16)
        kept[: len(true), : true.shape[1]] = true[..., 1] / (true[..., 0] + 1e-6)
        yield planes[0].astype(np.float16), whole[0], kept, drawn.inked.sum() / drawn.intact.sum()


def classifier_examples(seed):
    """Those of three swatches. Look-alikes vary more than marks do, so one shows nothing else."""
    rng = np.random.default_rng([seed, 2])
    relief = any_relief((200, 512), 0.45, rng)
    for number, marked in enumerate((0, 0.45, 0.6)):
        rubber = lit_rubber(np.roll(relief, 170 * number, 1) * rng.uniform(0.03, 0.8), 0.45, rng)
        if rng.random() < 0.2:  # Dusty, or in daylight.
            gain = min(rng.uniform(60, 170) / rubber.mean(), 1.5)
            rubber = cv2.convertScaleAbs(
                rubber, alpha=gain, beta=max(rng.uniform(110, 180) - gain * rubber.mean(), 0)
            )
        yield from _judged(draw_swatch(3 * seed + number, rubber, marked, dotted=0.12), rng)


def _judged(swatch, rng):
    """Rows of a blob's inputs and label, and a reading's inputs and label, or None.

    The stored judge of blobs picks what is read: somewhat more than on the line, and every mark.
    """
    rgb, tire, recipe = swatch.rgb, swatch.tire, swatch.recipe
    own = blob_candidates(rgb, tire, recipe.stamps)
    around = [candidates_beside(rgb, x, y, recipe.stamps, tire) for x, y, _ in swatch.marks]
    for blobs in (own, *around):
        beside = blobs is not own
        levels, rings = ring_samples(rgb, blobs, tire, beside)
        labels = label_blobs(swatch, blobs)
        odds = blob_odds(levels, rings) - 1.5 * (labels == UNCLEAR)
        likely = odds > WORTH_READING - 1
        if beside:
            likely &= odds >= np.sort(odds)[-2:].min(initial=math.inf)
        for i, (x, y, size_px, _) in enumerate(blobs.tolist()):
            seen, blob = None, (levels[i].copy(), rings[i].astype(np.float16))
            if labels[i] == MARK or (likely[i] and (labels[i] == OTHER or i % 3 == 0)):
                window, origin = window_at(rgb, round(x), round(y), size_px, tire, recipe)
                seen = recognize_window(window, tire, recipe)
            if seen:
                label = label_reading(swatch, *np.add(seen.center, origin))
                inputs = measurements(seen, 0.0, beside)[0], tile(seen)[0].astype(np.float16)
                yield blob, labels[i], inputs, label
            elif not beside or likely[i] or rng.random() < 0.2:
                yield blob, labels[i], None, UNCLEAR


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


def label_reading(swatch: Swatch, x: float, y: float) -> int:
    apart = [
        math.hypot(x - at_x, y - at_y) / size_px
        for (at_x, at_y, _), size_px in zip(swatch.marks, sizes_px(swatch), strict=True)
    ]
    nearest = min(apart, default=math.inf)
    return MARK if nearest < 0.3 else UNCLEAR if nearest < 0.45 else OTHER
