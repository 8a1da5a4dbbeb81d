import numpy as np

from linesvc.vision.shape import height_of

LEVEL = np.zeros((96, 192), np.float32)


def test_a_dome_is_higher_than_the_shadow_of_a_rib_that_reads_as_a_steeper_slope():
    y, x = np.indices(LEVEL.shape, np.float32) - np.float32([[[48]], [[96]]])
    falls = 3 * (np.hypot(x, y) < 12)
    dome = height_of(np.float32(falls * x), np.float32(falls * y))
    shadow = LEVEL.copy()
    shadow[47:49, 70:120] = 120
    assert dome.max() - 128 > 2 * abs(height_of(LEVEL, shadow) - 128.0).max()
