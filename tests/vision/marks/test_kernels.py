"""Each compiled loop against a plain statement of what it computes."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy import special
from skimage import measure

from linesvc.domain.recipe import Recipe, Shape, Stamps
from linesvc.vision.marks.clusters import kmeans
from linesvc.vision.marks.coverage import INK, RUBBER, THIN_INK, TRACES, classify
from linesvc.vision.marks.edge_spread import fit_edge_spread
from linesvc.vision.marks.edges import trace_edges
from linesvc.vision.marks.fit import fit_outline
from linesvc.vision.marks.ink import unmix
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.view import View
from sim.render.stamp import SHAPES

HEAD_ON = View(0.4)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def edge_of(outline):
    ink = special.ndtr(-outline.distances((70, 70), HEAD_ON)).astype(np.float32)
    return trace_edges(ink, HEAD_ON.to_upright, 35, 35, 35.0)


def test_histogram_kmeans_is_kmeans_on_the_pixels(rng):
    for _ in range(20):
        fractions = rng.normal(rng.choice([0, 0.4, 0.7, 1], 900), 0.05).clip(0, 1).astype("f4")
        weights, centers = rng.random(900, np.float32), np.array([0, 0.4, 0.8, 1])
        for _ in range(50):
            nearest = abs(fractions[:, None] - centers).argmin(axis=1)
            centers[1:] = [
                np.average(fractions, weights=weights * (nearest == k)) for k in (1, 2, 3)
            ]
        assert kmeans(fractions, weights) == pytest.approx(centers, abs=0.005)


def test_the_clusters_weigh_the_pixels_by_the_ink_that_is_left():
    fractions = np.repeat(np.float32([0.03, 0.38, 0.76, 0.95]), (10, 10, 20, 60))[None]
    kinds, weights = classify(fractions, np.ones_like(fractions))
    assert kinds[0, [0, 10, 20, 40]].tolist() == [RUBBER, TRACES, THIN_INK, INK]
    assert weights[0, [0, 10, 20, 40]] == pytest.approx([0, 0.4, 0.8, 1], abs=0.01)


def test_grain_is_no_loss(rng):
    fractions = rng.normal(0.96, 0.02, (20, 20)).astype(np.float32)
    assert classify(fractions, np.ones_like(fractions))[1].min() == 1


@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_a_fraction_that_is_no_number_is_not_taken_for_ink(wrong):
    fractions = np.ones((20, 20), np.float32)
    fractions[3, 4] = wrong
    with pytest.raises(FloatingPointError):
        classify(fractions, np.ones_like(fractions))


def test_shadow_and_sheen_leave_colored_ink_whole_and_white_letters_are_none_of_it(rng):
    patch = 90 * np.exp(rng.normal(0, 0.3, (60, 60, 1))).clip(0.4, 1.6) * np.ones(3)
    patch[20:40, 20:40] = 200, 40, 40
    patch[22, 22:26] = (120, 24, 24), (240, 80, 80), (145, 65, 65), (235, 235, 235)
    fraction = unmix(patch.astype(np.uint8), 30, 30, 12).fraction
    assert fraction[22, 22:26] == pytest.approx([1, 1, 0.5, 0], abs=0.17)


def test_edge_points_are_the_half_level_contour():
    outline = Outline(Shape.HOLLOW_CIRCLE, 34.3, 35.6, 14, 7)
    ink = special.ndtr(-outline.distances((70, 70), HEAD_ON))
    contour = np.vstack([each[:-1, ::-1] for each in measure.find_contours(ink, 0.5)])
    points = edge_of(outline).T
    assert np.sort(points[:, :2], axis=0) == pytest.approx(np.sort(contour, axis=0), abs=1e-4)
    assert points[:, 4].sum() == pytest.approx(math.tau * 21, rel=0.02)


@pytest.mark.parametrize("shape", [Shape.SQUARE, Shape.TRIANGLE])
def test_depth_in_a_polygon(shape):
    outline = Outline(shape, 20.2, 19.5, 9, angle_rad=0.4)
    sides = 4 if shape is Shape.SQUARE else 3
    rim = (
        9
        / math.cos(math.pi / sides)
        * np.exp(1j * (0.4 + math.tau / sides * np.arange(0.5, sides)))
    )
    corners = np.column_stack([20.2 + rim.real, 19.5 + rim.imag]).astype(np.float32)
    distances = outline.distances((40, 40), HEAD_ON)
    for y, x in np.argwhere(distances < 0).tolist():
        depth = cv2.pointPolygonTest(corners, (x, y), True)
        assert -distances[y, x] == pytest.approx(depth, abs=1e-3)
    assert np.count_nonzero(distances < 0) == pytest.approx(outline.area_px, rel=0.02)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_fit_recovers_an_outline_among_as_many_outliers(shape, rng):
    stamp = Outline.of_stamp(shape, Stamps(), 0.4)
    truth = Outline(shape, 33.4, 36.1, 1.03 * stamp.radius_px, stamp.hole_px, 0.3)
    points = edge_of(truth).T
    strays = rng.permutation(points)
    strays[:, :2] = rng.uniform(28, 42, (len(points), 2))
    mixed = np.vstack([points, strays]).T.copy()
    fitted = fit_outline(mixed, replace(stamp, x=35.0, y=35.0), 0.6).outline
    assert fitted.pose()[:3] == pytest.approx(truth.pose()[:3], abs=0.1)


@pytest.mark.parametrize("gamma", [1.0, 2.2])
def test_the_edge_spread_recovers_size_blur_slant_and_gamma(gamma):
    true, assumed = View(0.4, 0.84, 35, tilt=0.4), View(0.4, 0.87, 30, tilt=0.4)
    ring = Outline.of_stamp(Shape.HOLLOW_CIRCLE, Stamps(), 0.4)
    drawn, found = (
        replace(ring, x=x, y=y) for x, y in (view.to_upright @ (35, 35) for view in (true, assumed))
    )
    inked = special.ndtr(-drawn.distances((70, 70), true) / 1.1)[..., None]
    light = inked * np.power((240, 210, 45), gamma) + (1 - inked) * 70**gamma
    mix = unmix((light ** (1 / gamma)).round().astype(np.uint8), 35, 35, 14)
    edge = fit_edge_spread(mix, found.distances((70, 70), assumed), found, assumed, Recipe())
    assert edge.blur_px == pytest.approx(1.1, abs=0.1)
    assert edge.view.squash == pytest.approx(0.84, abs=0.015)
    assert edge.outline.size_px * edge.view.mm_per_px == pytest.approx(11, abs=0.25)
    assert edge.inked(mix.fraction) == pytest.approx(inked[..., 0], abs=0.05)
