"""What is learned of a mold where some of its tires cannot be seen."""

import cv2
import numpy as np

from linesvc.training.molds.appearance import _regress
from linesvc.vision.surface.shading import BLOCK_PX, PLAIN


def test_a_mark_does_not_spoil_what_is_expected_in_its_tires_light():
    rng = np.random.default_rng(0)
    relief = cv2.GaussianBlur(rng.normal(0, 1, (64, 512)), (0, 0), 2)
    relief[:40] = 0
    slopes = 200 * np.stack(np.gradient(relief))
    # Only the last two are lit from the far side, and a mark hides the same place on one.
    bearings = [*np.linspace(-1.2, 1.2, 10), 3.0, 3.2]
    lit = np.einsum("dt,dyx->tyx", [np.cos(bearings), np.sin(bearings)], slopes)
    strips = (PLAIN + lit + rng.normal(0, 1, lit.shape)).round().astype(np.uint8)
    masks = np.zeros((len(strips), 64 // BLOCK_PX, 512 // BLOCK_PX), bool)
    masks[-1, :, : 64 // BLOCK_PX] = True
    _, expected = _regress(strips.copy(), masks)
    error = abs(expected[-2].astype(int) - strips[-2])[44:]
    assert error[:, :64].mean() < 1.5 * error[:, 64:].mean()
