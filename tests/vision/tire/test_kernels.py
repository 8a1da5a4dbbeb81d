"""The compiled loops of the tire search, each beside a plain reference."""

import cv2
import numpy as np
import pytest

from linesvc.vision.tire.edges import rough_support, settle
from linesvc.vision.tire.guesses import around, edge_points, faces_within, through_points
from linesvc.vision.tire.outline import (
    as_ellipse,
    as_outline,
    directions,
    moved,
    point_on,
    points_of,
    solve,
)
from linesvc.vision.tire.pairing import impurity
from linesvc.vision.tire.rubber import samples_between
from linesvc.vision.tire.sharpen import RAYS, levels_across
from linesvc.vision.tire.thumbnail import LOG_LEVEL, make_thumbnail

OUTER = np.array([130.0, 112.0, 90.0, 4.0, -3.0])
BORE = OUTER * (1, 1, 0.6, 0.6, 0.6)
NOISE = np.random.default_rng(0).integers(256, size=(224, 264, 3), dtype=np.uint8)


def normals(outline, units):
    x, y = (
        points_of(outline, units + 1e-6 * units[:, ::-1] * (-1, 1)) - points_of(outline, units)
    ).T
    return np.column_stack([y, -x]) / np.hypot(x, y)[:, None]


@pytest.fixture(scope="module")
def ring():
    picture = np.full_like(NOISE, 200)
    edges = [(16 * points_of(edge, directions(200))).round().astype("i4") for edge in (OUTER, BORE)]
    cv2.fillPoly(picture, edges, (40, 40, 40), cv2.LINE_AA, 4)
    return make_thumbnail(picture)


def test_points_and_normals():
    units = directions(12)
    compiled = np.array([point_on(OUTER, *unit) for unit in units])
    assert compiled == pytest.approx(
        np.hstack([points_of(OUTER, units), normals(OUTER, units)]), abs=1e-5
    )


def test_an_outline_is_the_ellipse_that_opencv_fits_to_its_points():
    (x, y), (minor, major), angle = cv2.fitEllipse(points_of(OUTER, directions(60)).astype("f4"))
    expected = (x, y, major / 2, minor / 2, (angle + 90) % 180)
    assert tuple(vars(as_ellipse(OUTER)).values()) == pytest.approx(expected, abs=0.01)
    assert as_outline(as_ellipse(OUTER)) == pytest.approx(OUTER)


def test_samples_between_two_outlines():
    inner, outer = (points_of(edge, directions(96))[:, None] for edge in (BORE, OUTER))
    x, y = (
        (inner + np.linspace(0.15, 0.85, 6)[:, None] * (outer - inner)).reshape(-1, 2).T.astype(int)
    )
    seen = y < 150
    assert np.array_equal(samples_between(NOISE[:150], OUTER, BORE), NOISE[y[seen], x[seen]])


def test_the_solver():
    rows = np.random.default_rng(1).normal(size=(20, 6))
    system = (rows.T @ rows)[:5].copy()
    solve(system)
    assert system[:, 5] == pytest.approx(np.linalg.lstsq(rows[:, :5], rows[:, 5])[0])


def test_a_fit_recovers_a_known_move_despite_stray_points():
    units, target = directions(64), np.add(OUTER, (0.5, -0.4, 0.3, 0.2, -0.2))
    offsets = ((points_of(target, units) - points_of(OUTER, units)) * normals(OUTER, units)).sum(1)
    offsets[::5] += 6
    assert moved(OUTER, units, offsets, np.ones(64), 1.0, 0.0) == pytest.approx(target, abs=0.01)


def test_the_thumbnail_averages_four_green_pixels_of_each_block():
    picture = np.tile(NOISE, (8, 8, 1))
    green = picture[..., 1].astype(int)
    total = green[1::8, 3::8] + green[3::8, 6::8] + green[4::8, 1::8] + green[6::8, 4::8]
    assert np.array_equal(make_thumbnail(picture).level, LOG_LEVEL[(total + 2) // 4])


def test_levels_across_an_outline():
    outward = normals(OUTER, RAYS)[:, None]
    places = points_of(OUTER, RAYS)[:, None] + np.arange(-3, 4)[:, None] * outward + 0.5
    taps = [(places + 2 * side * outward[..., ::-1] * (-1, 1)).astype(int) for side in (-1, 0, 1)]
    total = sum(NOISE[tap[..., 1], tap[..., 0], 1].astype(int) for tap in taps)
    assert levels_across(NOISE, OUTER, -3.0, 1.0, 7) == pytest.approx(LOG_LEVEL[(total + 1) // 3])
    assert np.isnan(levels_across(NOISE, OUTER, 200.0, 1.0, 7)).all()


def test_rough_support():
    slope, units = make_thumbnail(NOISE).slope, directions(32)
    x, y = (points_of(OUTER, units) + 0.5).astype(int).T
    turned = slope[y, x] @ (1, 1j) / (normals(OUTER, units) @ (1, 1j))
    across = abs(turned.real)
    alignment = np.interp(abs(turned.imag) / across, np.tan(np.radians([10, 30])), [1, 0])
    expected = np.mean(across / (across + 0.04) * alignment)
    assert rough_support(slope, OUTER) == pytest.approx(expected, abs=1e-3)


def test_three_edge_points_lead_to_an_edge_and_that_to_its_partner(ring):
    guesses, supports = through_points(ring.slope, *edge_points(ring.slope), 0, 100)
    large = guesses[:, 2] > 75
    outer, support = settle(ring.level, ring.slope, guesses[large][supports[large].argmax()], 0.0)
    assert outer == pytest.approx(OUTER, abs=1.2)
    assert support > 0.8
    guesses, supports = around(ring.slope, outer, 30.0, 80.0)
    assert guesses[supports.argmax()] == pytest.approx(BORE, abs=2)


def test_a_face_is_found_within_a_round_silhouette(ring):
    face = as_ellipse(OUTER)
    toward_tread = np.exp(1j * np.radians(face.angle_deg + 90)) * (
        face.semi_major_px - face.semi_minor_px
    )
    silhouette = np.array(
        [face.x + toward_tread.real, face.y + toward_tread.imag, face.semi_major_px, 0, 0]
    )
    guesses, supports = faces_within(ring.slope, silhouette)
    assert guesses[supports.argmax()] == pytest.approx(OUTER, abs=2)


def test_ground_between_the_outlines_is_an_impurity(ring):
    clean = impurity(ring.level, ring.slope, OUTER, BORE)
    assert impurity(ring.level, ring.slope, OUTER * (1, 1, 1.15, 1, 1), BORE) > clean + 0.4
