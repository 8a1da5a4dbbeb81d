import io
import math
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest

from linesvc.domain.decision import judge, mark_defects
from linesvc.domain.recipe import Recipe, Shape
from linesvc.domain.surface import Region, Surface, SurfaceMode, SurfacePolicy
from linesvc.domain.values import Verdict
from linesvc.quality.places import describe_place
from linesvc.records.evidence_overlay import BAD, DOUBT, GOOD, NEUTRAL, callouts
from linesvc.records.evidence_pictures import make_bundle
from linesvc.vision.burst import Developed
from tests.samples import EXPECTATION, RED_CIRCLE, TIRE, YELLOW_RING, mark, record
from tests.samples import GOOD as FINDINGS

SOUND = Surface(0, 1, 1, ())
CRACK = Region(1150, 1640, 100, 20, 2, size_mm=40, bearing_deg=90)


def placed(kind, bearing_deg, completeness=99.0):
    bearing = math.radians(bearing_deg)
    x, y = TIRE.outer.x + 650 * math.cos(bearing), TIRE.outer.y + 650 * math.sin(bearing)
    return replace(mark(kind, completeness, bearing_deg), x=x, y=y)


def judged(*marks, surface=SOUND, mode=SurfaceMode.ENFORCE):
    findings = replace(FINDINGS, marks=marks, surface=surface)
    judgment = judge(findings, EXPECTATION, Recipe(), SurfacePolicy(mode=mode))
    return replace(record(judgment=judgment), findings=findings, surface_mode=mode)


def pictures(tire, rgb=None, slopes=None):
    rgb = np.full((2048, 2448, 3), 50, np.uint8) if rgb is None else rgb
    with zipfile.ZipFile(io.BytesIO(make_bundle(tire, Developed(rgb, slopes), Recipe()))) as bundle:
        files = {name: np.frombuffer(bundle.read(name), np.uint8) for name in bundle.namelist()}
    return {n: cv2.imdecode(d, cv2.IMREAD_COLOR_RGB) for n, d in files.items() if ".jpg" in n}


def color_around(overlay, found):
    scale = overlay.shape[1] / 2448
    x, y = round(found.x * scale), round(found.y * scale)
    pixels = overlay[y - 25 : y + 25, x - 25 : x + 25].reshape(-1, 3).astype(int)
    return max((BAD, GOOD, NEUTRAL), key=lambda c: (abs(pixels - c).sum(axis=1) < 120).sum())


RED, YELLOW = placed(RED_CIRCLE, 180), placed(YELLOW_RING, 270)


@pytest.mark.parametrize(
    ("marks", "colors", "named"),
    [
        ((RED, YELLOW), [GOOD, GOOD], None),
        ((RED, replace(YELLOW, color="white")), [GOOD, BAD], "white ring: wrong color"),
        ((RED, replace(YELLOW, shape=Shape.SQUARE)), [GOOD, BAD], "yellow square: wrong shape"),
        ((RED, YELLOW, placed(RED_CIRCLE, 0, 95)), [GOOD, GOOD, BAD], "red circle: extra"),
        ((RED, placed(YELLOW_RING, 330)), [BAD, BAD], "red circle: wrong angle"),
        ((RED, placed(YELLOW_RING, 270, 71)), [GOOD, BAD], "yellow ring 71%: incomplete"),
        ((RED,), [GOOD], "yellow ring missing"),
    ],
)
def test_the_overlay_is_colored_by_the_verdict_s_reasons(marks, colors, named):
    tire = judged(*marks)
    overlay = pictures(tire)["overlay.jpg"]
    assert [color_around(overlay, each) for each in marks] == colors
    first = callouts(tire, mark_defects(marks, EXPECTATION, Recipe()))[0]
    assert (first.text if first.color == BAD else None) == named
    assert (abs(overlay.astype(int) - BAD).sum(axis=2) < 60).any() == bool(named)


def test_no_mark_is_green_on_a_tire_that_was_not_judged():
    tire = judged(RED, YELLOW, surface=None)
    assert tire.judgment.verdict is Verdict.UNINSPECTED
    assert color_around(pictures(tire)["overlay.jpg"], RED) == NEUTRAL


@pytest.mark.parametrize(("mode", "color"), [("enforce", BAD), ("shadow", DOUBT)])
def test_each_defect_has_a_close_up_with_nothing_drawn_over_it(mode, color):
    rgb = np.full((2048, 2448, 3), 50, np.uint8)
    rgb[1648:1652, 1150:1250] = 5
    surface = Surface(2, 1, 1, (CRACK, Region(0, 2040, 8, 8, 2)))
    tire = judged(RED, YELLOW, surface=surface, mode=SurfaceMode(mode))
    made = pictures(tire, rgb)
    assert {"defect-1.jpg", "defect-2.jpg"} < made.keys()
    assert made["defect-1.jpg"][240, 100:380].max() < 40 < made["defect-1.jpg"][:200].min()
    assert np.ptp(made["defect-1.jpg"][:400].astype(int), axis=2).max() < 10
    assert (callouts(tire, [])[0].text, callouts(tire, [])[0].color) == ("1: crack or cut", color)


@pytest.mark.parametrize(
    ("region", "label_deg", "place"),
    [
        (CRACK, 350, "100 degrees clockwise from the label, mid-sidewall"),
        (CRACK, 120, "30 degrees counterclockwise from the label, mid-sidewall"),
        (CRACK, 272, "opposite the label, mid-sidewall"),
        (Region(670, 995, 10, 10, 2), None, "beside the red circle, near the bead"),
        (
            Region(1195, 225, 10, 10, 2),
            180,
            "90 degrees clockwise from the label, near the shoulder",
        ),
    ],
)
def test_a_defect_is_placed_from_the_label_or_else_from_a_mark(region, label_deg, place):
    tire = judged(RED, surface=Surface(2, 1, 1, (region,), label_bearing_deg=label_deg))
    assert describe_place(region, tire.findings) == place


def test_a_close_up_shows_the_shape_of_a_blister_that_the_photograph_lacks():
    y, x = np.indices((1024, 1224)) - np.reshape((825, 600), (2, 1, 1))
    dome = 30 * np.exp(-(x**2 + y**2) / 300)
    slopes = (128 - 20 * np.array(np.gradient(dome)[::-1])).round().astype(np.uint8)
    tire = judged(RED, YELLOW, surface=Surface(2, 1, 1, (CRACK,), shape_seen=True))
    photograph, shape = np.hsplit(pictures(tire, slopes=slopes)["defect-1.jpg"][:400, :, 0], 2)
    assert np.ptp(photograph[:, :470]) < 5
    assert int(shape[240, 240]) > int(shape[20, 20]) + 30
