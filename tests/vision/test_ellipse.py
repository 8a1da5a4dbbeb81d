import math
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linesvc.domain.findings import Ellipse
from linesvc.vision.ellipse import from_affine, half_extent, points_on, to_affine

ELLIPSES = st.builds(
    Ellipse, st.floats(-9, 9), st.floats(-9, 9), st.floats(6, 9), st.floats(1, 5), st.floats(1, 179)
)


@given(ELLIPSES, st.floats(0, math.tau))
def test_an_ellipse_survives_any_turn_of_its_circle(ellipse, angle):
    cos, sin = math.cos(angle), math.sin(angle)
    turned = to_affine(ellipse) @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]
    assert astuple(from_affine(turned)) == pytest.approx(astuple(ellipse), abs=1e-6)


@given(ELLIPSES)
def test_its_points_fill_its_box(ellipse):
    points = points_on(ellipse, np.linspace(0, math.tau, 720))
    assert np.ptp(points, axis=1) / 2 == pytest.approx(half_extent(ellipse), rel=1e-3)


def test_the_angle_turns_toward_the_y_axis():
    assert points_on(Ellipse(1, 2, 5, 3, 90), np.array([math.pi / 2]))[:, 0] == pytest.approx(
        (1, 7)
    )
