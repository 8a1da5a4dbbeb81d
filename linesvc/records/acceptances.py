"""What people have accepted on repaired tires: a log that only grows, one JSON object a line."""

import threading
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from linesvc.domain.acceptance import Acceptance
from linesvc.files.line_log import append_line, read_lines

_LINE = TypeAdapter(Acceptance)


def acceptances_path(data_dir: Path) -> Path:
    return data_dir / "repairs.jsonl"


class Acceptances:
    """Follows the file as other programs add to it. Any thread may ask."""

    def __init__(self, data_dir: Path) -> None:
        self._path = acceptances_path(data_dir)
        self._lock = threading.Lock()
        self._read_as_of: tuple[int, int] | None = None
        self._lines: dict[bytes, Acceptance] = {}
        self._latest: dict[str, Acceptance] = {}

    def of(self, barcode: str) -> Acceptance | None:
        """The one that stands. A file that cannot be read accepts nothing."""
        with self._lock, suppress(OSError):
            self._follow()
            latest = self._latest.get(barcode)
            return latest if latest and latest.findings else None
        return None

    def all(self) -> list[Acceptance]:
        """Oldest first, with the withdrawals."""
        with self._lock, suppress(FileNotFoundError):
            self._follow()
        return list(self._lines.values())

    def add(self, acceptance: Acceptance) -> None:
        """It replaces any earlier one for its barcode. Raises `OSError`."""
        append_line(self._path, _LINE.dump_json(acceptance))

    def _follow(self) -> None:
        found = self._path.stat()
        if (as_of := (found.st_mtime_ns, found.st_size)) == self._read_as_of:
            return
        lines = {}
        for line in read_lines(self._path):
            with suppress(ValidationError):  # Cut short by a power cut, so never confirmed.
                lines[line] = self._lines.get(line) or _LINE.validate_json(line)
        # By time, since a restore puts another PC's lines first, whenever they were written.
        self._lines = dict(sorted(lines.items(), key=lambda pair: pair[1].time.timestamp()))
        self._latest = {each.barcode: each for each in self._lines.values()}
        self._read_as_of = as_of
