"""python -m tests.manual.pictures: draws the manual's pictures anew."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from linesvc.app.demo_model import demo_model_path
from linesvc.domain.lettering import IN_ENGLISH
from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe, Shape
from linesvc.training.model_file import load_model
from linesvc.vision.inspector import Inspector
from linesvc.vision.marks.ink import cells_of, ink_map
from linesvc.vision.marks.panel import captioned
from linesvc.vision.marks.patch import grade_patch
from linesvc.vision.overlay import draw_overlay
from linesvc.vision.strip import Sidewall
from linesvc.vision.surface.candidates import measured
from linesvc.vision.surface.residual import bands_of
from sim.render.picture import render
from sim.render.presets import line_scene
from sim.render.scene import Damage
from sim.render.stamp import Impression, Wear
from tests.manual.screenshots import photograph_pages
from tests.vision.marks.pictures import patch_of

IMAGES = Path(__file__).parents[2] / "docs" / "images"
WIDTH_PX = 1400


def worn_tire():
    scene = next(each for each in map(line_scene, range(1, 99, 2)) if len(each.marks) == 2)
    first, second = scene.marks
    worn = replace(second, impression=replace(second.impression, inked=78))
    return replace(scene, marks=(first, worn), cracks=1)


def grades():
    ring = Impression("yellow", Shape.HOLLOW_CIRCLE, 72, Wear.BITTEN)
    dot = Impression("red", Shape.SOLID_CIRCLE, 85, Wear.SCRATCHED)
    graded = (grade_patch(patch_of(mark), Recipe()) for mark in (ring, dot))
    return np.hstack([captioned(each.explain(), IN_ENGLISH) for each in graded])


def row(caption, levels, size):
    shown = cv2.resize(np.uint8(np.clip(levels, 0, 255)), size, interpolation=cv2.INTER_AREA)
    heading = np.full((30, size[0]), 255, np.uint8)
    cv2.putText(heading, caption, (4, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 0, 1, cv2.LINE_AA)
    return np.vstack([heading, shown])


def stages(frame, found):
    sidewall, mold = Sidewall(frame.rgb(), found.grid.tire), found.mold
    strip, mean = sidewall.gray(found.grid), mold.brightness.appearance.mean
    spreads = mold.brightness.deviations(found.grid.turn)
    bands = measured(bands_of(found.residuals[0], found.hidden), spreads, mold_is_known=True)
    rows = {
        "1. The strip, laid on its mold": 128 + 2.5 * (strip - np.median(strip)),
        "2. The mold's mean": 128 + 2.5 * (mean - np.median(mean)),
        "3. The ink": 255.0 * (ink_map(sidewall.color(cells_of(found.grid))) > 0),
        "4. The residual: mean, light and modes are taken off": 128 + 3 * found.residuals[0],
    }
    for number, band in enumerate(bands):
        score = max(each.score for each in found.suspects if each.band == number)
        caption = (
            f"5. Band {number}, in spreads of good tires. HOG + LBP + SVM scores it {score:.1f}"
        )
        rows[caption] = 128 + 2.0 * (band.deviations - 128.0)
    size = WIDTH_PX, WIDTH_PX * len(strip) // strip.shape[1]
    return np.vstack([row(caption, levels, size) for caption, levels in rows.items()])


def main():
    cv2.imwrite(IMAGES / "grade.png", grades()[..., ::-1])
    inspector = Inspector(Recipe(), load_model(demo_model_path(silent)))
    quality = cv2.IMWRITE_JPEG_QUALITY, 80
    frame = render(worn_tire())[0]
    overlay = draw_overlay(frame.rgb(), inspector.inspect(frame), Recipe(), inspector.examination)
    cv2.imwrite(IMAGES / "overlay.jpg", overlay[..., ::-1], quality)
    frame = render(replace(worn_tire(), damage=Damage.STAIN))[0]
    inspector.inspect(frame)
    cv2.imwrite(IMAGES / "stages.jpg", stages(frame, inspector.examination), quality)
    photograph_pages(IMAGES)


if __name__ == "__main__":
    main()
