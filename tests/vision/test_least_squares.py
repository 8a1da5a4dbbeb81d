import numpy as np
import pytest

from linesvc.vision.least_squares import least_squares


@pytest.mark.parametrize("unknowns", [1, 5, 9])
def test_it_agrees_with_lapack(unknowns):
    rng = np.random.default_rng(unknowns)
    rows, values = rng.normal(size=(30, unknowns)), rng.normal(size=30)
    weights, damping = rng.random(30) * (rng.random(30) > 0.2), rng.random(unknowns)
    expected = np.linalg.solve(
        rows.T * weights @ rows + np.diag(damping), rows.T * weights @ values
    )
    assert least_squares(rows, values, weights, damping) == pytest.approx(expected)
