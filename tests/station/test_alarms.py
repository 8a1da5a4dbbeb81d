from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

from linesvc.config.tables import AlarmLimits
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.values import Judgment, Reason, Verdict
from linesvc.station.alarms import Alarms
from linesvc.station.rejects import RejectWatch
from tests.manual.fault_table import with_current_table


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


def test_the_operators_guide_has_the_current_table():
    guide = (Path(__file__).parents[2] / "docs/operators.md").read_text()
    assert guide == with_current_table(guide), "run: python -m tests.manual.fault_table"
