from linesvc.domain.values import TireId
from linesvc.station.messages import Inspect
from linesvc.station.worker.acquisition import Picture
from linesvc.station.worker.inspection import Inspection


def in_time(monkeypatch, durations_s):
    """How many of five tires a second are inspected within 0.9 s of their pictures."""
    now_s, late_s, durations = [0.0], [], iter(durations_s)
    monkeypatch.setattr("linesvc.domain.clock.now_s", lambda: now_s[0])

    def inspect(_frame, _order):
        now_s[0] += next(durations)

    def hear(answer):
        late_s.append(now_s[0] - answer.outcome.exposed_s[0])

    inspection = Inspection(inspect, None, hear, patience_s=0.9)
    for number in range(len(durations_s)):
        tire, now_s[0] = TireId(1, number, ""), max(now_s[0], number / 5)
        inspection.take(Picture(tire, None, (number / 5,)))
        inspection.take(Inspect(tire, None, None))
    return sum(each <= 0.9 for each in late_s)


def test_a_pc_that_is_too_slow_for_all_tires_still_inspects_most(monkeypatch):
    assert in_time(monkeypatch, [0.25] * 100) >= 70


def test_one_slow_picture_costs_only_the_tires_that_it_held_up(monkeypatch):
    assert in_time(monkeypatch, [0.05] * 10 + [1.0] + [0.05] * 20) >= 28
