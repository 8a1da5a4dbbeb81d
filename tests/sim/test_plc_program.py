"""The rows of the state table in docs/plc.md."""

import pytest

from drivers.plc import layout
from linesvc.domain.values import Judgment, Route, TireId, Verdict
from sim.plc.program import Exit, Geometry, Program
from tests.samples import PASS

REJECT = Judgment(Verdict.REJECT, (), "")
FIRST = TireId(5, 1, "007")


@pytest.fixture
def plc():
    program = Program(Geometry(gate_mm=1000, gate_tolerance_mm=50, lane_mm=200), 5, simulated=False)
    program.block[layout.HEARTBEAT_AT : layout.RESULT_AT] = layout.pack_heartbeat(1, True, 0)
    program.beam(0, 0, "007")
    return program


def tell(plc, result):
    plc.block[layout.RESULT_AT : layout.RESULT_AT + len(result)] = result
    plc.scan(0, 0, True)


def routes(plc):
    passages, _ = layout.unpack_passages(bytes(plc.block[layout.RING_AT :]))
    return [passage.route for passage in passages]


@pytest.mark.parametrize(
    ("results", "way"),
    [
        ([(FIRST, PASS, False)], Exit.RELEASED),
        ([], Exit.DIVERTED),
        ([(FIRST, REJECT, False)], Exit.DIVERTED),
        ([(FIRST, PASS, True)], Exit.DIVERTED),
        ([(TireId(5, 2, ""), PASS, False)], Exit.DIVERTED),
        ([(TireId(4, 1, ""), PASS, False)], Exit.DIVERTED),
        ([(FIRST, REJECT, False), (FIRST, PASS, False)], Exit.DIVERTED),
    ],
)
def test_only_its_own_real_pass_releases_a_tire(plc, results, way):
    for result in results:
        tell(plc, layout.pack_result(*result))
    assert plc.gate(1000) is way


@pytest.mark.parametrize("old", [TireId(5, 0xFFFFFFFF, ""), TireId(4, 1, "")])
@pytest.mark.parametrize("written", range(1, 16))
def test_half_a_reject_over_an_old_pass_releases_nothing(plc, old, written):
    tell(plc, layout.pack_result(old, PASS, False))
    tell(plc, layout.pack_result(FIRST, REJECT, False)[:written])
    assert plc.gate(1000) is Exit.DIVERTED


def test_a_stranger_at_the_gate_takes_no_other_tires_pass(plc):
    tell(plc, layout.pack_result(FIRST, PASS, False))
    assert (plc.gate(400), plc.gate(1000)) == (Exit.DIVERTED, Exit.RELEASED)


def test_two_tires_in_one_place_are_both_diverted(plc):
    plc.beam(0, 20, "")
    tell(plc, layout.pack_result(FIRST, PASS, False))
    assert plc.gate(1000) is Exit.DIVERTED


def test_a_divert_counts_only_once_the_lane_confirms_it(plc):
    plc.gate(1000)
    assert routes(plc) == [None]
    plc.lane()
    assert routes(plc) == [Route.DIVERTED]


def test_an_unconfirmed_divert_stops_the_belt_until_reset(plc):
    plc.gate(1000)
    plc.scan(3, 1201, True)
    assert (routes(plc), plc.belt_enabled) == ([Route.DIVERT_FAILED], False)
    plc.reset_button = True
    plc.scan(4, 1201, False)
    assert plc.belt_enabled


def test_a_restart_forgets_verdicts(plc):
    tell(plc, layout.pack_result(FIRST, PASS, False))
    plc.restart()
    assert (plc.gate(1000), routes(plc)) == (Exit.DIVERTED, [Route.UNKNOWN])


def test_ready_falls_when_the_pcs_heartbeat_stands_still(plc):
    plc.scan(0, 0, True)
    assert plc.station_ready
    plc.scan(2.1, 0, True)
    assert not plc.station_ready
