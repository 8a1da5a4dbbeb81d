"""The PLC logic that the manual gives for a plain handshake."""

import pytest

from tests.deploy import scl

BITS = "trigger done ok ready release answered beam tireArrives beltRunning"


class Logic:
    def __init__(self):
        self.now_ms, self._code = 0, scl.from_manual("plc.md")
        members = dict.fromkeys(BITS.split(), ("Bool", 0))
        members |= dict.fromkeys(("barcode", "readerCode"), ("String", 0))
        members |= dict.fromkeys(("waited", "rested", "covered"), ("TON_TIME", 0))
        self.fb = scl.Variables(members, lambda: self.now_ms)
        self.run(600, beltRunning=True, ready=True)

    def run(self, duration_ms, **inputs):
        vars(self.fb).update(inputs)
        for _ in range(duration_ms // 10):
            self.now_ms += 10
            exec(self._code, {"fb": self.fb})
            self.fb.tireArrives = False
        return self.fb

    def tire(self):
        return self.run(10, tireArrives=True, readerCode="7")


@pytest.mark.parametrize("ok", [True, False])
def test_a_tire_goes_by_its_answer(ok):
    plc = Logic()
    assert (plc.tire().trigger, plc.fb.barcode, plc.fb.readerCode) == (True, "7", "")
    assert (plc.run(10, ok=ok, done=True).release, plc.fb.trigger) == (ok, False)
    plc.run(10, ok=False, done=False)
    assert (plc.tire().trigger, plc.fb.release) == (True, False)


@pytest.mark.parametrize("left_on", [(), ("ok",), ("done",), ("ok", "done")])
def test_a_dead_pc_releases_no_later_tire_whatever_it_left_on(left_on):
    plc = Logic()
    plc.tire()
    plc.run(2000, **dict.fromkeys(left_on, True))
    assert plc.fb.ready == ("done" in left_on)
    for _ in range(2):
        plc.tire()
        assert not plc.run(2000).release


def test_an_answer_does_not_reach_a_tire_that_came_meanwhile():
    plc = Logic()
    plc.tire()
    plc.tire()
    assert not plc.run(10, ok=True, done=True).release


@pytest.mark.parametrize(("broken_ms", "released"), [(1400, True), (2200, False)])
def test_a_tire_close_behind_does_not_leave_on_the_first_ones_answer(broken_ms, released):
    plc = Logic()
    plc.run(300, tireArrives=True, beam=True)
    assert plc.run(10, ok=True, done=True).release
    plc.run(broken_ms - 310, ok=False, done=False)
    assert plc.run(500, beam=False).release == released
