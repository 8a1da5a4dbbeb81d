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

# The backup's copy of a record is taken if there is no other, or if it knows more of the route.
# Or if the tire was left to the backup's station, which now turns out not to have reported it.
_KNOWS = "ifnull({0}.route != 'unknown', -1)"
_TAKEN = f"""(o.id IS NULL OR {_KNOWS.format("s")} > {_KNOWS.format("o")}
    OR (NOT :ran_on AND o.route = 'unknown' AND o.delivered_ms IS NULL
        AND s.id IN (SELECT record_id FROM saved.outbox)
        AND o.id NOT IN (SELECT record_id FROM own.outbox)
        AND NOT EXISTS (SELECT 1 FROM own.deliveries WHERE record_id = o.id)))"""
_PAIRS = "saved.records s LEFT JOIN own.records o USING (result_id)"

_ADDS_ANYTHING = f"""SELECT EXISTS (SELECT 1 FROM {_PAIRS} WHERE {_TAKEN})
    OR EXISTS (SELECT raised_ms, code FROM saved.alarms
               EXCEPT SELECT raised_ms, code FROM own.alarms)
    OR EXISTS (SELECT started_ms FROM saved.runs EXCEPT SELECT started_ms FROM own.runs)"""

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
        last_run = probe.execute("SELECT stopped FROM saved.runs ORDER BY started_ms DESC LIMIT 1")
        ran_on = last_run.fetchone() == (0,) and not was_stopped
        if has_own and not probe.execute(_ADDS_ANYTHING, {"ran_on": ran_on}).fetchone()[0]:
            return None
    with successor(data_dir) as db:
        database.migrate(db, len(database.MIGRATIONS))
        _attach(db, folders)
        _place_records(db, ran_on)
        for name in folders:
            db.executescript(_COPY.format(name))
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
    own = db.execute(
        f"""SELECT o.created_ms, iif({_TAKEN}, 'saved', 'own'), iif({_TAKEN}, s.id, o.id)
            FROM own.records o LEFT JOIN saved.records s USING (result_id) ORDER BY o.id""",
        {"ran_on": ran_on},
    )
    added = db.execute(
        f"SELECT s.created_ms, 'saved', s.id FROM {_PAIRS} WHERE o.id IS NULL ORDER BY s.id"
    )
    rows = heapq.merge(added, own, key=lambda row: row[0])
    db.execute("CREATE TABLE temp.places (place INTEGER PRIMARY KEY, source, old_id)")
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
    """That of the database which was in use last, in a run beyond all of the other's."""

    def last_used_ms(name: str) -> int:
        query = f"""SELECT max(ifnull((SELECT max(seen_ms) FROM {name}.runs), 0), ifnull(
                    (SELECT created_ms FROM {name}.records ORDER BY id DESC LIMIT 1), 0))"""
        return int(db.execute(query).fetchone()[0])

    known = [count for name in sorted(counts, key=last_used_ms) if (count := counts[name])]
    if not known:
        return None
    *others, count = known
    run = max([count.run, *(other.run + 1 for other in others)])
    return replace(count, run=run, rebuilt=True)
