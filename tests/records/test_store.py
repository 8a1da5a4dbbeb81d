from contextlib import closing
from dataclasses import replace

from linesvc.domain.values import Route, TireId
from linesvc.records.database import open_for_writing
from linesvc.records.outbox import Outbox
from linesvc.records.store import Store
from tests.samples import record


def test_a_stand_in_plc_neither_takes_up_the_lines_tires_nor_leaves_its_own(tmp_path):
    real = [record(1, Route.RELEASED), record(2)]
    swapped = [replace(record(n, Route.DIVERTED), tire=TireId(0, n, "")) for n in range(3, 9)]
    with closing(open_for_writing(tmp_path)) as connection:
        store = Store(connection)
        store.save(real)
        assert not store.resume(2, stand_in_plc=True).records
        store.save([*swapped, cut_short := replace(record(9), tire=TireId(0, 9, ""))])
        assert store.resume(2).records == real
        assert Outbox(connection).due(99)[-1] == replace(cut_short, route=Route.UNKNOWN)
