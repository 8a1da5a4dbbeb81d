"""Pictures that neither the renderer nor the synthetic defects can draw must fail safe."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from linesvc.domain.decision import judge
from linesvc.domain.expectation import Expectation
from linesvc.domain.frame import Frame
from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import DefectKind, SurfacePolicy, SurfaceState
from linesvc.domain.values import Reason, Verdict
from linesvc.training.tire_training import train_from_good_frames
from linesvc.vision.inspector import Inspector
from linesvc.vision.surface.recognition import MoldLibrary
from sim.render.clutter import Clutter
from sim.render.picture import render
from sim.render.presets import LINE_CAMERA, line_scene

RING_RECIPE = Recipe(mm_per_px=0.75)


class Picture:
    """A bare tire of a known mold, with each pixel's bearing and its place across the sidewall."""

    def __init__(self, model):
        frame, truth = render(replace(line_scene(70, 0), marks=(), clutter=frozenset()))
        self.model, self.rgb, self.tire = model, frame.rgb(), truth.tire
        outer, bore = truth.tire.outer, truth.tire.bore
        y, x = np.indices(self.rgb.shape[:2], np.float32)
        self.place = x - outer.x + 1j * (y - outer.y)
        self.span_mm = 0.4 * (outer.semi_major_px - bore.semi_major_px)
        self.across = 0.4 * (abs(self.place) - bore.semi_major_px) / self.span_mm
        self.bearing_deg = np.angle(self.place, deg=True)

    def arc(self, across, width_mm, length_deg=360):
        return (abs(self.across - across) * self.span_mm < width_mm / 2) & (
            abs(self.bearing_deg) <= length_deg / 2
        )

    def shaded(self, where, gain, soft_px=0.7):
        share = cv2.GaussianBlur(where.astype(np.float32), (0, 0), soft_px)[..., None]
        return np.uint8((self.rgb * (1 + (gain - 1) * share)).clip(0, 255))

    def findings(self, rgb):
        return Inspector(Recipe(), self.model).inspect(Frame(rgb))

    def state(self, rgb):
        return self.findings(rgb).surface.state


@pytest.fixture(scope="module")
def picture(trained):
    return Picture(trained.model)


def test_the_bare_tire_is_ok(picture):
    assert picture.state(picture.rgb) is SurfaceState.OK


@pytest.mark.parametrize("length_deg", [6, 40, 180, 360])
@pytest.mark.parametrize("across", [0.08, 0.5, 0.93])
def test_a_cut_along_the_ring_is_a_defect(picture, across, length_deg):
    cut = picture.shaded(picture.arc(across, 1.4, length_deg), 0.2)
    assert picture.state(cut) is SurfaceState.DEFECT


@pytest.mark.parametrize(
    ("width_mm", "length_deg", "gain"),
    [(25, 360, 0.6), (25, 360, 1.6), (50, 40, 0.6), (400, 90, 0.6), (400, 90, 1.6)],
)
def test_so_is_a_broad_band_or_stain(picture, width_mm, length_deg, gain):
    """But a soft, pale patch is release film, which good tires show."""
    where = picture.arc(0.5, width_mm, length_deg) & picture.arc(0.5, picture.span_mm)
    assert picture.state(picture.shaded(where, gain, soft_px=8)) is SurfaceState.DEFECT


@pytest.mark.parametrize("start_deg", [-170, -60, 50])
def test_a_stretch_without_its_ribs_and_lettering_is_not_ok(picture, start_deg):
    stretch = picture.arc(0.5, 0.9 * picture.span_mm) & (
        abs(picture.bearing_deg - start_deg - 20) < 20
    )
    grain = np.random.default_rng(0).normal(0, 1, picture.rgb.shape[:2])[..., None]
    smooth = np.where(stretch[..., None], cv2.medianBlur(picture.rgb, 51) + grain, picture.rgb)
    assert picture.state(np.uint8(smooth.round())) is not SurfaceState.OK


def test_lettering_in_another_light_is_cleared_only_if_the_mold_has_it(picture):
    center = picture.tire.outer.x, picture.tire.outer.y
    turned = cv2.warpAffine(
        picture.rgb, cv2.getRotationMatrix2D(center, 70, 1), picture.rgb.shape[1::-1], None, 2, 1
    )
    assert picture.state(turned) is SurfaceState.OK
    misplaced = np.where(picture.arc(0.6, 40, 50)[..., None], turned, picture.rgb)
    assert picture.state(misplaced) is not SurfaceState.OK


def test_a_small_sharp_hole_is_found_among_brighter_film(picture):
    radius_px = abs(picture.place[picture.arc(0.5, 1)]).mean()
    film = sum(
        np.exp(-(abs(picture.place - radius_px * np.exp(1j * turn)) ** 2) / 625)
        for turn in np.arange(1, 3, 0.25)
    )
    hole = abs(picture.place - radius_px) < 12.5
    shown = np.uint8((picture.rgb * (1 + 0.95 * film + 0.7 * hole)[..., None]).clip(0, 255))
    regions = picture.findings(shown).surface.regions
    assert any(
        each.holds(picture.tire.outer.x + radius_px, picture.tire.outer.y) for each in regions
    )


@pytest.mark.parametrize("across", [0.85, 0.92])
def test_a_concentric_ridge_near_the_shoulder_is_not_the_edge(picture, across):
    ridge = picture.shaded(picture.arc(across, 3), 2.5) * ~picture.arc(across + 0.03, 2)[..., None]
    found = picture.findings(ridge)
    assert found.tire.outer.semi_major_px == pytest.approx(picture.tire.outer.semi_major_px, abs=2)
    assert found.surface.state is not SurfaceState.OK


@pytest.mark.parametrize("across", [-0.1, 1.1])
def test_a_tire_whose_outline_is_not_its_molds_is_not_ok(picture, across):
    """The outermost or innermost tenth is gone, all around."""
    cut = np.where(
        picture.arc(across, 0.4 * picture.span_mm)[..., None], np.uint8(128), picture.rgb
    )
    assert picture.state(cut) is not SurfaceState.OK


def test_ink_that_no_good_tire_showed_is_a_defect(picture):
    painted = np.where(picture.arc(0.5, 3, 14)[..., None], np.uint8([40, 60, 190]), picture.rgb)
    findings = picture.findings(painted)
    assert [each.color for each in findings.other_ink] == ["blue"]
    assert findings.surface.regions[0].kind is DefectKind.STRANGE_INK


@pytest.mark.parametrize("blur_px", [0.7, 1, 1.3, 1.6, 2, 4, 8])
def test_no_blur_lets_a_crack_pass(picture, blur_px):
    crack = picture.arc(0.5, 30, 10) & (abs(picture.place.imag) < 1)
    findings = picture.findings(cv2.GaussianBlur(picture.shaded(crack, 0.45), (0, 0), blur_px))
    judgment = judge(findings, Expectation("P", ()), Recipe(), SurfacePolicy())
    assert judgment.verdict is not Verdict.PASS
    assert blur_px < 2 or judgment.reasons == (Reason.OUT_OF_FOCUS,)


def glossy_ring(seed, broken_deg=0):
    """No tire: a dark part with concentric ridges and glints that vary, on a pale ground."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((900, 900), np.float32) - 450 - rng.uniform(-12, 12, (2, 1, 1))
    radius, bearing = np.hypot(x, y), np.arctan2(y, x)
    ridges = [
        np.exp(-(((radius - at) / width) ** 2)) for at, width in ((265, 4), (310, 9), (372, 3))
    ]
    gray = 45 + 30 * ridges[1] - 25 * ridges[2] + 12 * np.cos(bearing - 1)
    for ridge in (ridges[0], np.roll(ridges[1], 5, 0)):
        glints = sum(rng.normal() * np.cos(n * bearing + rng.uniform(0, 7)) for n in range(1, 9))
        gray += 40 * ridge * np.maximum(glints - 1, 0)
    fracture = cv2.GaussianBlur(rng.normal(0, 1, x.shape), (0, 0), 6)
    broken = (abs(np.degrees(bearing) - rng.uniform(-90, 90)) < broken_deg / 2) & (radius < 335)
    gray = np.where(broken, 55 + 250 * fracture, gray)
    gray = np.where((radius < 245) | (radius > 400), 170, gray) + rng.normal(0, 2, x.shape)
    return Frame(np.dstack([np.uint8(cv2.GaussianBlur(gray, (0, 0), 0.8).clip(0, 255))] * 3))


@pytest.fixture(scope="module")
def ring_model():
    return train_from_good_frames(map(glossy_ring, range(16)), 16, RING_RECIPE, silent)


def test_relief_that_is_strange_to_the_plain_search_but_usual_in_the_plant_is_no_defect(ring_model):
    inspector = Inspector(RING_RECIPE, replace(ring_model, library=MoldLibrary()))
    assert all(inspector.inspect(glossy_ring(n)).surface.only_lacks_a_mold for n in range(20, 28))


def test_a_plain_ring_is_a_mold_too_and_a_break_of_its_lip_is_found(ring_model):
    inspector = Inspector(RING_RECIPE, ring_model)
    good = [inspector.inspect(glossy_ring(seed)).surface for seed in range(20, 28)]
    broken = [inspector.inspect(glossy_ring(deg, deg)).surface for deg in (15, 40, 90, 140)]
    assert [each.state for each in good] == [SurfaceState.OK] * 8
    assert SurfaceState.OK not in [each.state for each in broken]


def test_a_crack_is_found_however_much_glare_there_is(trained):
    """Each glint is a candidate, and must not take the crack's turn."""
    scene = replace(line_scene(70, 0), marks=(), clutter=frozenset({Clutter.BEAD_GLARE}))
    cracked = render(replace(scene, cracks=1, crack_depth=(0.35, 0.35)))[0]
    inspector = Inspector(Recipe(), trained.model)
    assert inspector.inspect(render(scene)[0]).surface.state is SurfaceState.OK
    assert inspector.inspect(cracked).surface.state is SurfaceState.DEFECT


@pytest.mark.parametrize("mm_per_px", [0.33, 0.48])
def test_a_model_serves_a_second_line_with_another_scale(trained, mm_per_px):
    camera = replace(LINE_CAMERA, mm_per_px=mm_per_px, blur_px=0.28 / mm_per_px)
    scene, inspector = (
        replace(line_scene(71, 1), camera=camera),
        Inspector(Recipe(mm_per_px=mm_per_px), trained.model),
    )
    states = [inspector.inspect(render(replace(scene, cracks=n))[0]).surface.state for n in (0, 1)]
    assert states == [SurfaceState.OK, SurfaceState.DEFECT]
