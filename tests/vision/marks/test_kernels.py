"""Each compiled loop against a plain statement of what it computes."""

import math

import cv2
import numpy as np
import pytest
from scipy import ndimage, optimize, special
from skimage import measure

from linesvc.domain.findings import Ellipse
from linesvc.domain.recipe import Shape, Stamps
from linesvc.vision.marks import locate, response, segment, spots
from linesvc.vision.marks.clusters import cluster_centers
from linesvc.vision.marks.edges import trace_edges
from linesvc.vision.marks.fit import fit_outline
from linesvc.vision.marks.least_squares import normal_equations, solve
from linesvc.vision.marks.outline import Outline
from linesvc.vision.marks.slant import local_view
from linesvc.vision.marks.view import View
from sim.render.stamp import SHAPES

HEAD_ON = View(0.4)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def edge_of(outline, view=HEAD_ON, seen_as=HEAD_ON):
    ink = special.ndtr(-outline.distances((70, 70), view)).astype(np.float32)
    return trace_edges(ink, seen_as.to_upright, 35, 35, 99.0)


def test_histogram_kmeans_is_kmeans_on_the_pixels(rng):
    for _ in range(20):
        levels = rng.normal(rng.choice([30, 90, 150, 220], 900), 14).clip(0, 255).astype(np.uint8)
        centers = levels.min() + np.ptp(levels) * (np.arange(4) + 0.5) / 4
        for _ in range(50):
            nearest = abs(levels[:, None] - centers).argmin(axis=1)
            centers = np.array([levels[nearest == k].mean() for k in range(4)])
        assert cluster_centers(levels) == pytest.approx(centers)


def test_strength_and_amount_of_ink(rng):
    patch, rubber = rng.integers(0, 256, (9, 11, 3), np.uint8), np.array([40.0, 45.0, 50.0])
    step, weights = np.array([190.0, 0.0, -5.0]), rng.normal(size=3)
    gain = patch - rubber
    strength = (gain.max(axis=2) + np.ptp(gain, axis=2)) // 2
    assert (segment.ink_strength(patch, rubber) == strength.clip(0, 255)).all()

    amount, foreign = segment._project(patch, rubber, step, weights)
    aside = np.linalg.norm(np.cross(gain, step), axis=2) / np.linalg.norm(step)
    turned = aside / np.linalg.norm(gain, axis=2) > math.sin(math.radians(20))
    assert amount == pytest.approx(gain @ weights, abs=1e-3)
    assert (foreign == (turned & (aside > 0.3 * np.linalg.norm(step)))).all()


def test_edge_points_are_the_half_level_contour():
    outline = Outline(Shape.HOLLOW_CIRCLE, 34.3, 35.6, 14, 7)
    ink = special.ndtr(-outline.distances((70, 70), HEAD_ON))
    contour = np.vstack([each[:-1, ::-1] for each in measure.find_contours(ink, 0.5)])
    points = edge_of(outline)
    assert np.sort(points[:, :2], axis=0) == pytest.approx(np.sort(contour, axis=0), abs=1e-4)
    assert points[:, 4].sum() == pytest.approx(math.tau * 21, rel=0.02)


@pytest.mark.parametrize("shape", [Shape.SQUARE, Shape.TRIANGLE])
def test_depth_in_a_polygon(shape):
    outline = Outline(shape, 20.2, 19.5, 9, angle_rad=0.4)
    corners = outline.corners().astype(np.float32)
    distances = outline.distances((40, 40), HEAD_ON)
    for y, x in np.argwhere(distances < 0).tolist():
        depth = cv2.pointPolygonTest(corners, (x, y), True)
        assert -distances[y, x] == pytest.approx(depth, abs=1e-3)
    assert np.count_nonzero(distances < 0) == pytest.approx(outline.area_px, rel=0.02)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_fit_recovers_an_outline_among_as_many_outliers(shape, rng):
    stamp = Outline.of_stamp(shape, Stamps(), 0.4)
    truth = Outline(shape, 33.4, 36.1, 1.03 * stamp.radius_px, stamp.hole_px, 0.3)
    points = edge_of(truth)
    strays = rng.permutation(points)
    strays[:, :2] = rng.uniform(28, 42, (len(points), 2))
    fitted = fit_outline(np.vstack([points, strays]), stamp, 0.6).outline
    assert fitted.pose()[:3] == pytest.approx(truth.pose()[:3], abs=0.1)


def test_the_local_view_recovers_a_slant():
    true, assumed = View(0.4, 0.82, 40, tilt=0.4), View(0.4, 0.87, 30, tilt=0.4)
    points = edge_of(Outline(Shape.SOLID_CIRCLE, *true.to_upright @ (35, 35), 14), true, assumed)
    fit = fit_outline(points, Outline(Shape.SOLID_CIRCLE, 0, 0, 14), 0.6)
    found = local_view(points, fit.outline, assumed, 0.6)
    assert found.squash == pytest.approx(0.82, abs=0.015)
    assert found.axis_deg % 180 == pytest.approx(40, abs=3)


def test_least_squares(rng):
    rows = rng.uniform(0.1, 1, (30, 6))
    system = normal_equations(rows, 25)
    solve(system)
    weighted = rows[:25, :5] * np.sqrt(rows[:25, 5:])
    assert system[:, 4] == pytest.approx(np.linalg.lstsq(weighted[:, :4], weighted[:, 4])[0])


def test_the_step_fit_is_a_curve_fit(rng):
    shares = np.linspace(0, 1, 33)
    bow = (0.03 + 0.97 * shares) ** (1 / 2.2)
    bow = (bow - bow[0]) / (1 - bow[0]) - shares

    def step(distance, shift, blur, gamma, low, high):
        inked = special.ndtr((shift - distance) / blur)
        return low + (high - low) * (inked + gamma * np.interp(inked, shares, bow))

    distances = rng.uniform(-4, 4, 3000).astype(np.float32)
    amounts = step(distances, -0.3, 1.1, 0.7, 0.02, 0.97) + rng.normal(0, 0.01, 3000)
    expected, _ = optimize.curve_fit(step, distances, amounts, (0, 1, 0.5, 0, 1))
    fitted = response._fit_step(amounts.astype(np.float32), distances, bow, False, math.inf)
    assert fitted == pytest.approx(expected, abs=0.02)


def test_the_coarse_planes_sample_the_sidewall_alone(rng):
    rgb = rng.integers(1, 256, (120, 150, 3), np.uint8)
    ellipses = Ellipse(80.3, 55.2, 75, 50, 25), Ellipse(77.1, 58.4, 30, 22, 25)
    ys, xs = 1 + 3 * np.arange(39), 2 + 3 * np.arange(49)

    def inside(ellipse):
        offset = xs - ellipse.x + 1j * (ys[:, None] - ellipse.y)
        turned = offset * np.exp(-1j * math.radians(ellipse.angle_deg))
        return (
            np.hypot(turned.real / ellipse.semi_major_px, turned.imag / ellipse.semi_minor_px) < 1
        )

    cells, on_wall = rgb[ys][:, xs], inside(ellipses[0]) & ~inside(ellipses[1])
    crossings = [locate._crossings(each, ys, 2, 3, 49) for each in ellipses]
    chroma, darkest = locate._sample(rgb, 2, 1, 3, 49, *crossings)
    assert (chroma == np.ptp(cells, axis=2) * on_wall).all()
    assert (darkest == cells.min(axis=2) * on_wall).all()


def test_the_flood_is_a_connected_component_that_leaps_one_cell(rng):
    raised = (200 * (rng.random((40, 40)) < 0.17)).astype(np.uint8)
    raised[20, 20] = 200
    labels, _ = ndimage.label(ndimage.maximum_filter(raised, 2), np.ones((3, 3)))
    expected = np.argwhere((labels == labels[20, 20]) & (raised > 0))[:, ::-1]
    cells, box = np.full((1600, 2), 20), np.zeros(4, np.int64)
    area = spots._flood(raised, 200, np.zeros((40, 40), bool), cells, box)
    assert sorted(cells[:area].tolist()) == sorted(expected.tolist())
    assert box.tolist() == [*expected.min(axis=0), *expected.max(axis=0)]
    breadth, length = np.sqrt(np.linalg.eigvalsh(np.cov(expected.T, bias=True)))
    assert spots._moments(cells[:area]) == pytest.approx((*expected.mean(axis=0), length, breadth))
