"""Keeps the table of products in force up to date, so that no tire waits long for a reading."""

import math
import time
from collections.abc import Callable
from threading import Condition, Thread
from typing import Any

from drivers.mes.products import Products, ProductsFile
from linesvc.domain import clock, faults
from linesvc.domain.expectation import Expectation
from linesvc.domain.faults import FaultError

_LOOK_EVERY_S = 0.2
_RETRY_AFTER_S = 2.0
_SAVING_TAKES_S = 0.1  # An editor empties the file first, and then writes it in pieces.
_OLD_TABLE_SERVES_S = 3.0

_Recorder = Callable[[dict[str, Any]], None]


class ProductTable:
    """A saved table is read and put on record on a thread of its own, and only then judges.

    A tire that comes meanwhile waits for up to `patience_s`, and then gets the table before,
    but only in the first moments. `first` is None if the file cannot be used at the start.
    """

    def __init__(self, file: ProductsFile, patience_s: float) -> None:
        self.on_health: Callable[[tuple[FaultError, ...]], None] = lambda _errors: None
        self._file = file
        self._patience_s = patience_s
        self._stamp = file.stamp()
        self._in_force = self._read(lambda _table: None)
        self.first = self._in_force.as_table() if isinstance(self._in_force, Products) else None
        self._outdated_s = math.inf
        self._changed = Condition()
        self._closing = False

    def follow(self, put_on_record: _Recorder) -> None:
        """`put_on_record` may raise `OSError`."""
        Thread(target=self._serve, args=(put_on_record,), name="products", daemon=True).start()

    def look_up(self, barcode: str) -> Expectation:
        stamp = self._file.stamp()
        with self._changed:
            if stamp != self._stamp:
                self._changed.notify_all()
                self._changed.wait_for(lambda: stamp == self._stamp, self._patience_s)
            if clock.now_s() > self._outdated_s:
                raise FaultError(faults.PRODUCTS_UNUSABLE, "it is still being saved or read")
        if isinstance(table := self._in_force, FaultError):
            raise FaultError(table.fault, table.detail)
        return table.look_up(barcode)

    def close(self) -> None:
        self._closing = True

    def _serve(self, put_on_record: _Recorder) -> None:
        errors: tuple[FaultError, ...] = ()
        while not self._closing:
            stamp = self._file.stamp()
            # A file can also be unreadable for a while, as when Excel has it locked.
            if stamp != self._stamp or isinstance(self._in_force, FaultError):
                self._outdated_s = min(self._outdated_s, clock.now_s() + _OLD_TABLE_SERVES_S)
                time.sleep(_SAVING_TAKES_S)
                if stamp != self._file.stamp():
                    continue
                self._in_force = self._read(put_on_record)
                errors = (self._in_force,) if isinstance(self._in_force, FaultError) else ()
                self.on_health(errors)
            with self._changed:
                self._stamp, self._outdated_s = stamp, math.inf
                self._changed.notify_all()
                self._changed.wait(_RETRY_AFTER_S if errors else _LOOK_EVERY_S)

    def _read(self, put_on_record: _Recorder) -> Products | FaultError:
        try:
            table = self._file.current()
            put_on_record(table.as_table())
        except FaultError as error:
            return error
        except OSError as error:
            return FaultError(faults.RECORDS_FAILING, f"the table of products: {error.strerror}")
        return table
