"""The service's hold on the database, which outlasts damage to the file, and its loss."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from linesvc.domain import faults
from linesvc.domain.errors import InputError
from linesvc.domain.faults import FaultError
from linesvc.domain.phrases import say
from linesvc.domain.status import Past
from linesvc.domain.values import Record
from linesvc.records import database
from linesvc.records.damage import Damage, find_damage
from linesvc.records.evidence_files import BUNDLE_SHELF, evidence_root
from linesvc.records.file_watch import FileWatch, open_files
from linesvc.records.replacement import install
from linesvc.records.salvage import Salvaged, salvage
from linesvc.records.store import Item, Store

_EXAMINE_S = 0.5
_LOG_BYTES = 4_000_000  # About what SQLite lets the write-ahead log reach by itself.


def damage_in(data_dir: Path, limit_s: float = float("inf")) -> Damage:
    """What is wrong with a station's database, if it has one."""
    if not database.has_records(data_dir):
        return Damage()
    try:
        with closing(database.open_for_reading(data_dir, any_version=True)) as connection:
            return find_damage(connection, limit_s)
    except database.DamagedError:
        return Damage("its header or schema cannot be read")
    except sqlite3.Error as error:
        raise InputError(f"{database.database_path(data_dir)}: {error}") from None


def rebuild(data_dir: Path, destinations: Sequence[str]) -> str:
    """Salvage a database that nobody has open. Returns the outcome in words."""
    path = database.database_path(data_dir)
    with ExitStack() as stack:
        files = [stack.enter_context(file) for file in open_files(path)]
        try:
            connection = stack.enter_context(closing(sqlite3.connect(path)))
            salvaged = salvage(data_dir, connection, files, destinations)
        except sqlite3.Error as error:
            raise InputError(f"{path} cannot be rebuilt: {error}") from None
    return _outcome(salvaged, install(data_dir))


def _outcome(salvaged: Salvaged, aside: Path | None) -> str:
    return f"{salvaged}; the file that was there is now {aside}" if aside else str(salvaged)


class LiveDatabase:
    """One thread at a time may call it. `damage` is for an alarm that stands until a restart."""

    def __init__(
        self, data_dir: Path, destinations: Sequence[str], notice: Callable[[str], None]
    ) -> None:
        self._path = database.database_path(data_dir)
        self._destinations = destinations
        self._notice = notice
        self._lost: str | None = None
        self._salvaged: Salvaged | None = None
        install(data_dir)
        if not self._path.exists() and (evidence_root(data_dir) / BUNDLE_SHELF).exists():
            notice(
                say(
                    "{file} is gone, so the records begin anew. Restore the latest backup.",
                    file=self._path,
                )
            )
        damage = damage_in(data_dir, _EXAMINE_S)
        self.damage = str(damage)
        if damage.pages:  # Writing to a broken tree could spread the damage.
            self._rebuild(damage)
        self._open()

    def resume(self, count: int, stand_in_plc: bool = False) -> Past:
        """As `Store.resume`. In a large file it can meet damage that the search did not reach."""
        try:
            return self._store.resume(count, stand_in_plc)
        except sqlite3.Error as error:
            if not database.is_damage(error):
                raise
            self._let_go()
            self._rebuild(Damage(str(error)))
            self._open()
            return self._store.resume(count, stand_in_plc)

    def save(self, items: Iterable[Item]) -> list[Record]:
        """As `Store.save`, but raises `FaultError` unless the commit is in the lasting file."""
        if self._lost:
            self._recover()
        try:
            # Before, to spare another's file. After, since only that proves the commit.
            if not (change := self._watch.change()):
                records = self._store.save(items)
                if not (change := self._watch.change()):
                    self._trim_log()
                    return records
        except sqlite3.Error as error:
            if database.is_damage(error):
                change = self.damage = str(error)
            elif not (change := self._watch.change()):
                raise FaultError(faults.RECORDS_FAILING, str(error)) from None
        self._lost = change
        raise FaultError(faults.RECORDS_FILE_LOST, change)

    def close(self) -> None:
        """Empty the write-ahead log into the file, so that the file alone is whole."""
        if not (self._lost or self._watch.change()):
            with suppress(sqlite3.Error):
                if not self._checkpoint():
                    self._notice(
                        say("Another program has the records open: copy them with 'backup'.")
                    )
        self._let_go()
        del database.watched[self._path]

    def _checkpoint(self) -> bool:
        return database.checkpoint(self._connection, self._guard)

    def _trim_log(self) -> None:
        with suppress(sqlite3.OperationalError):  # The commit stands, and the next one tries again.
            if os.fstat(self._watch.files[-1].fileno()).st_size > _LOG_BYTES:
                self._checkpoint()

    def _rebuild(self, damage: Damage) -> None:
        self._notice(say("The records file is damaged ({cause}). Rebuilding it.", cause=damage))
        self.damage = f"{damage}; {rebuild(self._path.parent, self._destinations)}"

    def _open(self) -> None:
        database.watched.pop(self._path, None)
        self._connection = database.open_for_writing(self._path.parent)
        self._connection.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
        self._guard = database.open_for_writing(self._path.parent)
        self._watch = FileWatch(self._path, self._connection, self._checkpoint)
        database.watched[self._path] = lambda: self._lost or self._watch.change()
        self._store = Store(self._connection, self._destinations)

    def _let_go(self) -> None:
        self._guard.close()
        self._connection.close()
        self._watch.close()

    def _recover(self) -> None:
        """Each step may fail, for want of space or over a file in use, and is then tried again."""
        try:
            if self._salvaged is None:
                sources = (self._connection, self._watch.files)
                self._salvaged = salvage(self._path.parent, *sources, self._destinations)
                self._let_go()
            if database.successor_path(self._path.parent).exists():
                outcome = _outcome(self._salvaged, install(self._path.parent))
                self._notice(say("The records file is rebuilt: {outcome}.", outcome=outcome))
            self._lost = None
            self._open()
        except (sqlite3.Error, OSError, InputError) as error:
            self._lost = str(error)
            database.watched[self._path] = lambda: self._lost
            raise FaultError(faults.RECORDS_FAILING, str(error)) from None
        self._salvaged = None
