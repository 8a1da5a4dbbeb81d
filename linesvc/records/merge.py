"""Adds to a station's records whatever only a backup has. Nothing is ever taken away."""

import heapq
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from linesvc.domain.ports.plc import RING_LENGTH
from linesvc.domain.tire_count import TireCount, without
from linesvc.domain.values import Route
from linesvc.records import database
from linesvc.records.replacement import successor
from linesvc.records.store import Store

# How far one copy of a record has come. Lowest is one that is left to another station to report:
# see `_leave_open_tires_to_their_station`.
_PROGRESS = """CASE
    WHEN {copy}.route != 'unknown' THEN 3
    WHEN {copy}.delivered_ms IS NULL
        AND NOT EXISTS (SELECT 1 FROM {db}.outbox WHERE record_id = {copy}.id)
        AND NOT EXISTS (SELECT 1 FROM {db}.deliveries WHERE record_id = {copy}.id) THEN 0
    WHEN {copy}.route IS NULL THEN {on_its_way}
    ELSE 2 END"""
_SAVED_PROGRESS = _PROGRESS.format(db="saved", copy="s", on_its_way="iif(:ran_on, 0, 1)")
_OWN_PROGRESS = _PROGRESS.format(db="own", copy="o", on_its_way=1)
_TAKEN = f"(o.id IS NULL OR {_SAVED_PROGRESS} > {_OWN_PROGRESS})"  # The backup's copy, that is.
_PAIRS = "saved.records s LEFT JOIN own.records o USING (result_id)"

# Two PCs can each report a tire that was on its way in a backup. If the one that never learned
# its route came last, the route is owed again.
_OVERWRITTEN = " UNION ".join(
    f"""SELECT result_id, late.destination FROM {blind}.records u
        JOIN {knowing}.records k USING (result_id)
        JOIN {blind}.deliveries late ON late.record_id = u.id
        JOIN {knowing}.deliveries early ON early.record_id = k.id
        WHERE u.route = 'unknown' AND k.route != 'unknown'
        AND late.destination = early.destination AND late.delivered_ms > early.delivered_ms"""
    for blind, knowing in (("own", "saved"), ("saved", "own"))
)
_OWE_ROUTES_AGAIN = f"""INSERT OR IGNORE INTO main.outbox
    SELECT id, destination, route, json_extract(body, '$.simulated'), id, NULL
    FROM ({_OVERWRITTEN}) JOIN main.records USING (result_id)"""

_ADDS_ANYTHING = f"""SELECT EXISTS (SELECT 1 FROM {_PAIRS} WHERE {_TAKEN})
    OR EXISTS ({_OVERWRITTEN})
    OR EXISTS (SELECT raised_ms, code FROM saved.alarms
               EXCEPT SELECT raised_ms, code FROM own.alarms)
    OR EXISTS (SELECT 1 FROM saved.runs s LEFT JOIN own.runs o USING (started_ms)
               WHERE s.seen_ms > ifnull(o.seen_ms, -1))"""

_COPY = """
    INSERT INTO main.records
    SELECT place, result_id, created_ms, barcode, verdict, route, delivered_ms, body
    FROM places JOIN {0}.records ON id = old_id WHERE source = '{0}' ORDER BY place;
    INSERT INTO main.outbox
    SELECT place, destination, route, simulated, place, refusal
    FROM places JOIN {0}.outbox ON record_id = old_id WHERE source = '{0}';
    INSERT INTO main.deliveries
    SELECT place, destination, delivered_ms
    FROM places JOIN {0}.deliveries ON record_id = old_id WHERE source = '{0}';
    INSERT INTO main.alarms (code, detail, raised_ms, cleared_ms)
    SELECT code, detail, raised_ms, cleared_ms FROM {0}.alarms WHERE true
    ON CONFLICT DO UPDATE SET cleared_ms = ifnull(excluded.cleared_ms, cleared_ms);
    INSERT INTO main.runs SELECT * FROM {0}.runs WHERE true
    ON CONFLICT DO UPDATE SET seen_ms = excluded.seen_ms, stopped = excluded.stopped
    WHERE excluded.seen_ms >= seen_ms;"""


def merge(data_dir: Path, backup_dir: Path, was_stopped: bool) -> int | None:
    """Prepare a successor for `install`, and return how many records the backup added.

    None if it has nothing to add. Both databases must be sound, and nobody may write to them.
    `was_stopped` says that no service ran when the backup was made.
    """
    has_own = database.database_path(data_dir).exists()
    folders = {"saved": backup_dir, "own": data_dir if has_own else backup_dir / "empty"}
    counts = {name: _upgraded_count(folder) for name, folder in folders.items()}
    with closing(sqlite3.connect(":memory:")) as probe:
        _attach(probe, folders)
        stopped = probe.execute("SELECT stopped FROM saved.runs ORDER BY started_ms DESC LIMIT 1")
        ran_on = stopped.fetchone() == (0,) and not was_stopped
        if has_own and not probe.execute(_ADDS_ANYTHING, {"ran_on": ran_on}).fetchone()[0]:
            return None
    with successor(data_dir) as db:
        database.migrate(db, len(database.MIGRATIONS))
        _attach(db, folders)
        _place_records(db, ran_on)
        db.executescript(_COPY.format("saved"))
        if ran_on:
            last_run = "started_ms = (SELECT max(started_ms) FROM main.runs)"
            db.execute(f"UPDATE main.runs SET stopped = {database.RAN_ON} WHERE {last_run}")
        db.executescript(_COPY.format("own"))
        db.execute(_OWE_ROUTES_AGAIN)
        if ran_on:
            _leave_open_tires_to_their_station(db)
        if count := _later_count(db, counts):
            Store(db).save([count])
        return _size(db, "main") - _size(db, "own")


def _upgraded_count(folder: Path) -> TireCount | None:
    """Bring a database to today's schema. Returns its count, owing no tire that it has."""
    with closing(database.open_for_writing(folder)) as db:
        store = Store(db)
        if count := store.tire_count():
            latest = (each for each in store.latest(2 * RING_LENGTH) if each.run == count.run)
            return replace(count, owed=without(count.owed, (each.tire.number for each in latest)))
    return None


def _attach(db: sqlite3.Connection, folders: dict[str, Path]) -> None:
    for name, folder in folders.items():
        db.execute(f"ATTACH ? AS {name}", (str(database.database_path(folder)),))


def _size(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM {name}.records").fetchone()[0])


def _place_records(db: sqlite3.Connection, ran_on: bool) -> None:
    """IDs give the order. The station's records keep theirs, and the rest join in by time."""
    db.execute("CREATE TABLE temp.places (place INTEGER PRIMARY KEY, source, old_id)")
    own = db.execute(
        f"""SELECT o.created_ms, iif({_TAKEN}, 'saved', 'own'), iif({_TAKEN}, s.id, o.id)
            FROM own.records o LEFT JOIN saved.records s USING (result_id) ORDER BY o.id""",
        {"ran_on": ran_on},
    )
    added = db.execute(
        f"SELECT s.created_ms, 'saved', s.id FROM {_PAIRS} WHERE o.id IS NULL ORDER BY s.id"
    )
    rows = heapq.merge(added, own, key=lambda row: row[0])
    db.executemany("INSERT INTO places VALUES (NULL, ?, ?)", (row[1:] for row in rows))


def _leave_open_tires_to_their_station(db: sqlite3.Connection) -> None:
    """A running station reported these tires seconds after the backup, with their routes.

    "Route unknown" must not replace that. They are owed again only if the PLC still knows them.
    """
    for number, body in db.execute(
        """SELECT id, body FROM main.records JOIN places ON place = id
           WHERE route IS NULL AND source = 'saved'"""
    ).fetchall():
        Store(db, ()).save([replace(database.decode(body), route=Route.UNKNOWN)])
        db.execute("DELETE FROM main.outbox WHERE record_id = ?", (number,))


def _later_count(db: sqlite3.Connection, counts: dict[str, TireCount | None]) -> TireCount | None:
    """That of the database which saw a tire last, in a run beyond all of the other's."""

    def last_tire_ms(name: str) -> int:
        latest = f"SELECT created_ms FROM {name}.records ORDER BY id DESC LIMIT {RING_LENGTH}"
        return int(db.execute(f"SELECT ifnull(max(created_ms), 0) FROM ({latest})").fetchone()[0])

    known = [count for name in sorted(counts, key=last_tire_ms) if (count := counts[name])]
    if not known:
        return None
    *others, count = known
    run = max([count.run, *(other.run + 1 for other in others)])
    return replace(count, run=run, rebuilt=True)
