"""Keeps most of each mold in a temporary file, since a tire needs only one of hundreds.

The model's own file will not do, for it may be replaced while the model is in use.
"""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from linesvc.domain.errors import InputError
from linesvc.vision.surface.mold import Look


class Spill:
    """The file has no name, and goes when the last mold that needs it does."""

    def __init__(self) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def keep(self, looks: tuple[Look, ...]) -> Iterable[Look]:
        try:
            with self._lock:
                start = self._file.seek(0, 2)
                pickle.dump(looks, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
        except OSError as error:
            raise InputError(
                f"{tempfile.gettempdir()}: {error.strerror}; a model needs 2 MB there for each mold"
            ) from None
        return _Kept(self, start)

    def read(self, start: int) -> tuple[Look, ...]:
        with self._lock:
            self._file.seek(start)
            return tuple(pickle.load(self._file))


@dataclass(frozen=True)
class _Kept:
    spill: Spill
    start: int

    def __iter__(self) -> Iterator[Look]:
        return iter(self.spill.read(self.start))
