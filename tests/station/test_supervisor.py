import functools
import os
from contextlib import closing

from linesvc.domain import faults
from linesvc.station.worker.supervisor import Supervisor
from tests.waiting import eventually


class DiesOnArrival:
    def __reduce__(self):
        return os._exit, (1,)


def test_a_worker_that_dies_while_it_is_handed_its_model_is_replaced(monkeypatch):
    monkeypatch.setattr("linesvc.station.worker.supervisor._RESTART_AFTER_FAILED_START_S", 0)
    main, events = functools.partial(print, DiesOnArrival(), bytes(5_000_000)), []
    with closing(Supervisor(main, 1, events.append, print)):
        eventually(lambda: len(events) > 1)
    assert {error.fault for event in events for error in event.errors} == {faults.WORKER_DOWN}
