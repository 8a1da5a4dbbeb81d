"""The manual's lines for a belt with no encoder."""

import numpy as np

from tests.deploy import scl


def test_no_fraction_of_a_step_is_lost_however_far_the_belt_has_run():
    code, start_mm = scl.from_manual("commissioning.md"), 2**30
    members = dict.fromkeys(("beltMm", "wholeMm"), ("DInt", 0))
    fb = scl.Variables(members | dict.fromkeys(("restMm", "speedMmS", "cycleS"), ("Real", 0)), None)
    fb.beltMm, fb.speedMmS, fb.cycleS = start_mm, np.float32(450), np.float32(0.0017)
    for _ in range(10_000):
        exec(code, {"fb": fb, "TRUNC": int})
    assert abs(fb.beltMm - start_mm - 7650) <= 1
