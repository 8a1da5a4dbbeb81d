"""Log files that rotate by day and size."""

import contextlib
from datetime import datetime
from pathlib import Path

MAX_FILE_BYTES = 20_000_000
MAX_FILES = 90


class LogFiles:
    """Starts new files and never renames one: Windows cannot while someone has it open."""

    def __init__(self, folder: Path, name: str, suffix: str) -> None:
        self._folder = folder
        self._name = name
        self._suffix = suffix
        self._day = ""
        self._part = 0

    def write(self, data: bytes) -> None:
        day = f"{datetime.now().astimezone():%Y-%m-%d}"
        if day != self._day:
            self._day, self._part = day, 1
        while (path := self._path).exists() and path.stat().st_size >= MAX_FILE_BYTES:
            self._part += 1
        if not path.exists():
            self._make_room()
        with path.open("ab") as file:
            file.write(data)

    @property
    def _path(self) -> Path:
        return self._folder / f"{self._name}-{self._day}-{self._part:02}{self._suffix}"

    def _make_room(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        files = sorted(self._folder.glob(f"{self._name}-*{self._suffix}"), reverse=True)
        for path in files[MAX_FILES - 1 :]:
            with contextlib.suppress(OSError):
                path.unlink()
