import math

import cv2
import numpy as np
import pytest
from scipy import special
from skimage import measure

from linesvc.domain.recipe import Shape, Stamps
from linesvc.vision.marks.outline import EdgePoints, Outline, fit_outline
from sim.render.stamp import SHAPES


def ink_within(outline):
    return special.ndtr(-outline.distances((70, 70))).astype(np.float32)


def test_edge_points_are_the_half_level_contour():
    ink = ink_within(Outline(Shape.HOLLOW_CIRCLE, 34.3, 35.6, 14, 7))
    contour = np.vstack([each[:-1, ::-1] for each in measure.find_contours(ink, 0.5)])
    points = EdgePoints.of(ink)
    places = np.column_stack([points.places.real, points.places.imag])
    assert np.sort(places, axis=0) == pytest.approx(np.sort(contour, axis=0), abs=1e-4)
    assert points.lengths.sum() == pytest.approx(math.tau * 21, rel=0.02)


@pytest.mark.parametrize(("shape", "sides"), [(Shape.SQUARE, 4), (Shape.TRIANGLE, 3)])
def test_depth_in_a_polygon(shape, sides):
    outline = Outline(shape, 20.2, 19.5, 9, angle_rad=0.4)
    bearings = 0.4 + math.tau / sides * np.arange(0.5, sides)
    rim = 9 / math.cos(math.pi / sides) * np.exp(1j * bearings)
    corners = np.column_stack([20.2 + rim.real, 19.5 + rim.imag]).astype(np.float32)
    distances = outline.distances((40, 40))
    for y, x in np.argwhere(distances < 0).tolist():
        depth = cv2.pointPolygonTest(corners, (x, y), True)
        assert -distances[y, x] == pytest.approx(depth, abs=1e-3)
    assert np.count_nonzero(distances < 0) == pytest.approx(outline.area_px, rel=0.02)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_fit_recovers_an_outline_among_as_many_outliers(shape):
    rng, stamp = np.random.default_rng(0), Outline.of_stamp(shape, Stamps(), 0.4)
    truth = Outline(shape, 33.4, 36.1, 1.03 * stamp.radius_px, stamp.hole_px, 0.3)
    own = EdgePoints.of(ink_within(truth))
    strays = rng.uniform(28, 42, (len(own.places), 2)) @ (1, 1j)
    mixed = EdgePoints(
        np.append(own.places, strays),
        np.append(own.normals, rng.permutation(own.normals)),
        np.tile(own.lengths, 2),
        np.tile(own.slopes, 2),
        own.area_px,
    )
    fitted = fit_outline(mixed, stamp, 0).outline
    assert (fitted.x, fitted.y, fitted.radius_px) == pytest.approx(
        (truth.x, truth.y, truth.radius_px), abs=0.1
    )
