"""No commit is confirmed unless it lasts, whatever happens to the disk or the file."""

import shutil
import sqlite3
from contextlib import closing, suppress

import pytest

from linesvc.domain import faults
from linesvc.domain.errors import InputError
from linesvc.domain.tire_count import Span, TireCount
from linesvc.domain.values import Route
from linesvc.records.database import database_path, open_for_reading, open_for_writing
from linesvc.records.live import LiveDatabase
from linesvc.records.outbox import Outbox
from linesvc.records.store import Store
from linesvc.station.messages import Committed, Health
from linesvc.station.recorder import Recorder
from tests.samples import record
from tests.waiting import eventually

RECORDS = [record(number, Route.RELEASED) for number in range(1, 31)]


class Rig:
    def __init__(self, data_dir):
        self.events, self.notices = [], []
        self.database = LiveDatabase(data_dir, ["mes"], self.notices.append)
        self.recorder = Recorder(self.database, self.events.append, lambda: None)

    def commit(self, records):
        for each in records:
            self.recorder.save(each)
        eventually(lambda: Committed(records[-1]) in self.events)

    @property
    def faults(self):
        health = [event for event in self.events if isinstance(event, Health)]
        return {error.fault for event in health for error in event.errors}

    def stop(self):
        assert self.recorder.close() == 0
        self.database.close()


def stored(data_dir):
    with closing(open_for_writing(data_dir, create=False)) as connection:
        return Store(connection).latest(99), Outbox(connection).counts()[0]


def test_records_wait_out_a_full_disk_and_none_is_confirmed_meanwhile(tmp_path):
    rig = Rig(tmp_path)
    rig.database._connection.execute("PRAGMA max_page_count = 1")
    for each in RECORDS:
        rig.recorder.save(each)
    assert eventually(lambda: rig.faults) == {faults.RECORDS_FAILING}
    assert Committed(RECORDS[-1]) not in rig.events
    rig.database._connection.execute("PRAGMA max_page_count = 100000")
    eventually(lambda: Committed(RECORDS[-1]) in rig.events)
    rig.stop()
    assert stored(tmp_path) == (RECORDS, 30)


def test_a_count_is_confirmed_ahead_of_the_records_that_it_owes(tmp_path):
    rig, tire = Rig(tmp_path), RECORDS[0].tire
    count = TireCount(0, tire, (Span(tire.number, 1),))
    rig.commit([count, RECORDS[0]])
    rig.stop()
    assert [each.item for each in rig.events if isinstance(each, Committed)] == [count, RECORDS[0]]


def another_database(path):
    folder = path.parents[1] / "another"
    with closing(open_for_writing(folder)) as connection:
        Store(connection).save(record(number) for number in range(100, 200))
    return database_path(folder)


MISHAPS = {
    "deleted": lambda path: path.unlink(),
    "log deleted": lambda path: path.with_name("records.sqlite-wal").unlink(),
    "folder deleted": lambda path: shutil.rmtree(path.parent),
    "moved away": lambda path: path.rename(path.with_name("old.sqlite")),
    "replaced": lambda path: another_database(path).replace(path),
    "overwritten": lambda path: shutil.copyfile(another_database(path), path),
    "emptied": lambda path: path.write_bytes(b""),
}


@pytest.mark.skipif("sys.platform == 'win32'", reason="Windows refuses to touch an open file")
@pytest.mark.parametrize("mishap", MISHAPS.values(), ids=MISHAPS)
def test_a_file_lost_under_the_service_is_rebuilt_before_the_next_commit(tmp_path, mishap):
    rig = Rig(data_dir := tmp_path / "data")
    rig.commit(RECORDS[:20])
    with rig.recorder._changed:  # Hold the recorder, to look in before it does.
        mishap(database_path(data_dir))
        with pytest.raises(InputError, match="rebuilding"):
            open_for_reading(data_dir)
    rig.commit(RECORDS[20:])
    assert faults.RECORDS_FILE_LOST in rig.faults
    assert "is rebuilt" in rig.notices[0]
    disk = [each for each in rig.events if isinstance(each, Health) and each.part == "disk"]
    assert rig.events.index(disk[1]) < rig.events.index(Committed(RECORDS[20]))
    assert not disk[-1].errors
    rig.stop()
    with closing(open_for_writing(data_dir)) as connection:
        assert set(Store(connection).latest(999)) >= set(RECORDS)
        assert set(Outbox(connection).due(999)) >= set(RECORDS)


def test_after_a_clean_stop_the_file_alone_is_whole_though_a_reader_stays(tmp_path):
    rig = Rig(tmp_path / "data")
    with closing(open_for_reading(tmp_path / "data")) as reader:
        reader.execute("SELECT count(*) FROM records").fetchall()
        rig.commit(RECORDS)
        rig.stop()
        shutil.copy(database_path(tmp_path / "data"), tmp_path)
    assert stored(tmp_path) == (RECORDS, 30)
    assert not rig.faults


def test_a_damaged_record_is_named_and_the_rest_go_on(tmp_path):
    with closing(open_for_writing(tmp_path)) as connection:
        Store(connection).save(RECORDS[:20])
    with closing(sqlite3.connect(database_path(tmp_path))) as connection, connection:
        connection.execute("UPDATE records SET body = CAST(x'7bff' AS TEXT) WHERE id = 7")
    rig = Rig(tmp_path)
    rig.commit(RECORDS[20:])
    assert (rig.faults, rig.database.damage) == ({faults.RECORD_DAMAGED}, "record 7")
    rig.stop()
    assert stored(tmp_path)[0] == RECORDS[:6] + RECORDS[7:]


def test_no_checkpoint_can_meet_another_connections_commit(tmp_path, monkeypatch):
    """Together they are what SQLite's WAL-reset bug needs."""
    monkeypatch.setattr("linesvc.records.live._LOG_BYTES", 100_000)
    with (
        closing(LiveDatabase(tmp_path, ["mes"], print)) as database,
        closing(open_for_writing(tmp_path)) as other,
    ):
        other.execute("PRAGMA busy_timeout = 0")
        could_write = []

        def try_writing(statement):
            if "wal_checkpoint" in statement:
                could_write.append(False)
                with suppress(sqlite3.OperationalError), other:
                    could_write[-1] = bool(other.execute("DELETE FROM runs"))

        database._connection.set_trace_callback(try_writing)
        for each in RECORDS:
            database.save([each])
        database._connection.set_trace_callback(None)
        assert could_write and not any(could_write)
        assert other.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
        assert (tmp_path / "records.sqlite-wal").stat().st_size < 200_000
