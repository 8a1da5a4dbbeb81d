"""Runs on photographs of whole tires: painted dots, and a mold learned from copies of each.

python -m tests.benchmarks.real_tires FOLDER [--copies 12] [--overlays DIR]

Each tire is taken to be 640 mm across. Dots are painted on, and the picture is then made pale, soft
and a JPEG. Copies are turned, shifted and relit. Half of the tried ones get a cut along the ring.
"""

import argparse
import math
from pathlib import Path

import cv2
import numpy as np

from linesvc.domain.errors import InputError
from linesvc.domain.frame import Frame
from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe, Shape
from linesvc.domain.surface import SurfaceState
from linesvc.files.pictures import pictures_in, read_frame, write_frame
from linesvc.training.tire_training import train_from_good_frames
from linesvc.vision.ellipse import points_on
from linesvc.vision.inspector import Inspector
from linesvc.vision.overlay import draw_overlay
from linesvc.vision.tire import find_tire
from sim.render.paint import light_in
from sim.render.stamp import Impression, paint_mark
from tests.benchmarks.cameras import jpeg, pale, soft, through

TIRE_MM = 640


def on_sidewall(tire, bearings, across):
    bead, shoulder = points_on(tire.bore, bearings), points_on(tire.outer, bearings)
    return (bead + across * (shoulder - bead)).T


def with_dots(rgb, tire, mm_per_px, rng):
    picture, light = rgb.copy(), light_in(rgb, 0.3)
    places = on_sidewall(
        tire, rng.random() + np.arange(12) * math.tau / 12, rng.uniform(0.3, 0.7, 12)
    )
    places = places[((places > 20) & (places < np.subtract(rgb.shape[1::-1], 20))).all(axis=1)]
    for number, (x, y) in enumerate(places):
        dot = Impression(("red", "yellow", "white")[number % 3], Shape.SOLID_CIRCLE, soft_mm=0.3)
        paint_mark(picture, dot, x, y, 1 / mm_per_px, light)
    return through(picture, (pale, soft, jpeg)), places


def with_cut(rgb, tire, mm_per_px, rng):
    arc = rng.random() * math.tau + np.linspace(0, rng.choice((0.15, 0.7, math.tau)), 400)
    path = np.rint(16 * on_sidewall(tire, arc, rng.uniform(0.2, 0.8))).astype(np.int32)
    gap = np.zeros(rgb.shape[:2], np.uint8)
    cv2.polylines(gap, [path], False, 255, max(round(1.4 / mm_per_px) - 1, 1), cv2.LINE_AA, 4)
    return np.uint8(rgb * (1 - 0.8 / 255 * gap[..., None]))


def copy_of(rgb, tire, rng):
    side = round(2.35 * tire.outer.semi_major_px)
    move = cv2.getRotationMatrix2D((tire.outer.x, tire.outer.y), rng.uniform(0, 360), 1)
    move[:, 2] += side / 2 * (1 + rng.uniform(-0.05, 0.05, 2)) - (tire.outer.x, tire.outer.y)
    turned = cv2.warpAffine(rgb, move, (side, side), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    ramp = np.linspace(-1, 1, side, dtype=np.float32)
    light = rng.uniform(0.8, 1.1) * (
        1 + rng.uniform(-0.15, 0.15) * ramp + rng.uniform(-0.15, 0.15) * ramp[:, None]
    )
    noise = 1.5 * rng.standard_normal(turned.shape, np.float32)
    return Frame(np.uint8((turned * light[..., None] + noise).clip(0, 255)))


def try_photograph(path, copies, overlays):
    rgb, rng = read_frame(path).rgb(), np.random.default_rng(0)
    tire = find_tire(rgb, Recipe())
    recipe = Recipe(mm_per_px=TIRE_MM / 2 / tire.outer.semi_major_px, min_tire_mm=400)

    def inspected(frame, model, name):
        inspector = Inspector(recipe, model)
        findings = inspector.inspect(frame)
        if overlays:
            drawing = draw_overlay(frame.rgb(), findings, recipe, inspector.examination)
            write_frame(overlays / f"{path.stem}-{name}.png", Frame(drawing))
        return findings

    dotted, places = with_dots(rgb, tire, recipe.mm_per_px, rng)
    marks = inspected(Frame(dotted), None, "dots").marks
    found = sum(
        any(math.dist((m.x, m.y), at) * recipe.mm_per_px < 4 for m in marks) for at in places
    )
    print(f"{path.name}: {found} of {len(places)} dots found, and {len(marks) - found} other marks")

    model = train_from_good_frames(
        (copy_of(rgb, tire, rng) for _ in range(copies)), copies, recipe, silent
    )
    for name, wanted in (("good", SurfaceState.OK), ("cut", SurfaceState.DEFECT)):
        states = []
        for _ in range(copies):
            source = with_cut(rgb, tire, recipe.mm_per_px, rng) if name == "cut" else rgb
            surface = inspected(copy_of(source, tire, rng), model, name).surface
            states.append(surface.state if surface else SurfaceState.UNCHECKED)
        print(
            f"  {name} copies: {states.count(wanted)} of {copies} {wanted}, "
            f"{states.count(SurfaceState.UNCHECKED)} not checked"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", type=int, default=12)
    parser.add_argument("--overlays", type=Path)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if options.overlays:
        options.overlays.mkdir(parents=True, exist_ok=True)
    for path in pictures_in(options.folder):
        try:
            try_photograph(path, options.copies, options.overlays)
        except InputError as error:
            print(f"  no mold was learned: {error}")


if __name__ == "__main__":
    main()
