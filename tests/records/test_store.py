import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from linesvc.domain.tire_count import Span, TireCount
from linesvc.domain.values import Route, TireId
from linesvc.records.database import database_path, migrate, open_for_reading, open_for_writing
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


@pytest.mark.parametrize("schema", [3, 4])
def test_an_older_file_keeps_its_records_and_takes_the_count(tmp_path, schema):
    with closing(sqlite3.connect(database_path(tmp_path))) as old:
        migrate(old, schema)
        Store(old).save([record(1, Route.RELEASED)])
    if schema == 4:
        open_for_reading(tmp_path).close()  # Before any service has upgraded it.
    count = TireCount(0, TireId(1, 9, "A"), (Span(2, 8),), frozenset([record(1).tire]))
    with closing(open_for_writing(tmp_path)) as connection:
        store = Store(connection)
        assert (store.resume(9).records, store.resume(9).count) == (
            [record(1, Route.RELEASED)],
            None,
        )
        store.save([count])
        assert store.resume(9).count == count
        connection.execute("UPDATE tire_count SET body = '{'")
        assert store.resume(9).count is None
