from datetime import UTC, datetime
from types import SimpleNamespace

from linesvc.config.tables import AlarmLimits
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.values import Judgment, Reason, Verdict
from linesvc.station.alarms import Alarms
from linesvc.station.rejects import RejectWatch


def test_a_flapping_link_is_one_alarm():
    shown = []
    alarms = Alarms(
        SimpleNamespace(show_alarm=shown.append, save=id, utc_now=lambda: datetime.now(UTC))
    )
    for now_s in range(30):
        down = now_s < 20 and now_s % 2
        alarms.report("plc", [FaultError(faults.PLC_LINK_DOWN, str(now_s))] * down, now_s)
        alarms.step(now_s)
    assert [bool(alarm.cleared_at) for alarm in shown] == [False, True]


def codes_after(watch, verdicts, reasons=()):
    warnings = [watch.observe(Judgment(verdict, reasons, "")) for verdict in verdicts]
    return {error.fault.code for error in warnings[-1]}


def test_a_full_disk_does_not_turn_scattered_rejects_into_a_run():
    watch = RejectWatch(AlarmLimits(rejects_in_a_row=2))
    codes_after(watch, [Verdict.REJECT])
    codes_after(watch, [Verdict.UNINSPECTED], (Reason.NOT_RECORDED,))
    assert not codes_after(watch, [Verdict.REJECT])


def test_rejects_in_a_row_look_through_uninspected_tires():
    watch = RejectWatch(AlarmLimits(rejects_in_a_row=3))
    assert not codes_after(watch, [Verdict.REJECT, Verdict.UNINSPECTED, Verdict.REJECT])
    assert codes_after(watch, [Verdict.REJECT]) == {"QLT-01"}
    assert not codes_after(watch, [Verdict.PASS])


def test_the_reject_rate_rises_over_its_limit_and_clears_well_under_it():
    watch = RejectWatch(AlarmLimits(reject_rate=0.1, reject_rate_tires=100))
    assert not codes_after(watch, [Verdict.REJECT, Verdict.PASS] * 10)
    assert codes_after(watch, [Verdict.REJECT]) == {"QLT-02"}
    assert codes_after(watch, [Verdict.PASS] * 82) == {"QLT-02"}
    assert not codes_after(watch, [Verdict.PASS] * 2)


def test_every_fault_has_its_own_code_and_number_and_all_its_words():
    assert len({fault.number for fault in faults.CATALOGUE}) == len(faults.CATALOGUE)
    for fault in faults.CATALOGUE:
        assert fault.summary
        assert fault.effect.endswith(".")
        assert fault.action.endswith(".")


def test_a_warning_does_not_hide_a_later_fault_from_the_plcs_panel():
    alarms = Alarms(SimpleNamespace(show_alarm=id, save=id, utc_now=lambda: datetime.now(UTC)))
    alarms.report("archive", [FaultError(faults.NEW_MOLD_FRAMES)], 0)
    assert alarms.number == 704
    alarms.report("camera", [FaultError(faults.CAMERA_LINK_DOWN)], 1)
    assert alarms.number == 201
