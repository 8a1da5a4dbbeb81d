"""Keeps the evidence within its limits of age, size and free disk space."""

import json
import os
import shutil
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from linesvc.config.evidence import EvidenceConfig
from linesvc.files.atomic import replacing
from linesvc.records.evidence_files import (
    BUNDLE_SHELF,
    FRAME_SHELVES,
    FRAME_SUFFIXES,
    REJECT_SHELF,
    SIDEWALL_SHELF,
    day_and_time,
)
from linesvc.records.memo import recall

_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
_MAX_SLACK_BYTES = 100_000_000
_BLOCK_BYTES = 4096
_SUFFIXES = (".zip", ".jpg", *FRAME_SUFFIXES)
# When room runs out, the shelf that is furthest over its share gives way. So neither the bundles
# of a year nor the frames of one bad day can push out the frames of rejects.
_SHARES = dict.fromkeys(FRAME_SHELVES, 0.035) | {
    BUNDLE_SHELF: 0.28,
    REJECT_SHELF: 0.28,
    SIDEWALL_SHELF: 0.3,
}


class _Folder(NamedTuple):
    changed_ns: int
    size_bytes: int


class Archive:
    """The evidence folder. One thread owns it.

    A year is millions of files, so a ledger remembers the size of each day's folder, and only a
    folder that has changed since is listed again. The ledger is a cache: it may be lost.
    """

    def __init__(self, root: Path, config: EvidenceConfig) -> None:
        self._root = root
        self._config = config
        self._ledger_path = root / "sizes.json"
        self._folders = recall(self._ledger_path, dict[str, _Folder]) or {}
        self._size_bytes = 0

    def put(self, path: Path, data: bytes) -> None:
        """Write a file whole or not at all, making room first. Raises `OSError`."""
        self._root.mkdir(parents=True, exist_ok=True)
        size_bytes = _on_disk(len(data))
        if self._excess_bytes(size_bytes) > 0:
            self._make_room(size_bytes, path.parents[1].relative_to(self._root).as_posix())
        self._write(path, data)
        self._size_bytes += size_bytes
        # A folder's own time of change can be too coarse to show this write.
        self._folders.pop(path.parent.relative_to(self._root).as_posix(), None)

    def sweep(self, now: datetime) -> None:
        """Take stock, and delete what is too old. Call it first, and then every hour.

        Each sweep takes one day from each shelf at most, so that new pictures never wait long.
        """
        self._take_stock()
        last_day, last_time = day_and_time(now - timedelta(days=self._config.max_age_days))
        for shelf in _SHARES:
            for folder in self._days(shelf):
                if folder.name > last_day:
                    break
                before = last_time if folder.name == last_day else "a"
                if self._delete([f for f in _files(folder) if f.name < before], self._size_bytes):
                    break

    def _excess_bytes(self, incoming_bytes: int) -> float:
        over_budget = self._size_bytes - self._config.max_size_gb * 1e9
        short_of_space = self._config.min_free_gb * 1e9 - shutil.disk_usage(self._root).free
        return incoming_bytes + max(over_budget, short_of_space)

    def _make_room(self, incoming_bytes: int, incoming_shelf: str) -> None:
        self._take_stock()  # Somebody may have moved files away.
        budget_bytes = self._config.max_size_gb * 1e9
        sizes = Counter({incoming_shelf: incoming_bytes})
        for name, folder in self._folders.items():
            sizes[name.rpartition("/")[0]] += folder.size_bytes
        # Going a little further spares the next tires this work.
        slack_bytes = min(budget_bytes / 50, _MAX_SLACK_BYTES)
        while incoming_bytes <= budget_bytes and self._excess_bytes(incoming_bytes) > 0 and sizes:
            shelf = max(sizes, key=lambda each: sizes[each] / _SHARES[each])
            if freed_bytes := self._delete_oldest(shelf, slack_bytes):
                sizes[shelf] -= freed_bytes
            else:
                del sizes[shelf]
        if self._excess_bytes(incoming_bytes) > 0:
            raise OSError("no room for pictures within evidence.max_size_gb and min_free_gb")

    def _delete_oldest(self, shelf: str, wanted_bytes: float) -> int:
        """Returns the bytes freed."""
        freed_bytes = 0
        for folder in self._days(shelf):
            freed_bytes += self._delete(_files(folder), wanted_bytes - freed_bytes)
            if freed_bytes >= wanted_bytes:
                break
        return freed_bytes

    def _delete(self, files: list[os.DirEntry[str]], wanted_bytes: float) -> int:
        """Delete the oldest of one day's files, and return the bytes freed."""
        freed_bytes = 0
        for file in sorted(files, key=lambda file: file.name):
            if freed_bytes >= wanted_bytes:
                break
            with suppress(OSError):  # Windows keeps a file that somebody has open.
                size_bytes = _on_disk(file.stat().st_size)
                Path(file).unlink()
                freed_bytes += size_bytes
        for folder in map(Path, {file.path.removesuffix(file.name) for file in files}):
            self._folders.pop(folder.relative_to(self._root).as_posix(), None)
            with suppress(OSError):
                folder.rmdir()
        self._size_bytes -= freed_bytes
        return freed_bytes

    def _days(self, *shelves: str) -> list[Path]:
        names = (name for shelf in shelves for name in (self._root / shelf).glob(f"{_DAY}/"))
        return sorted(names, key=lambda folder: folder.name)

    def _take_stock(self) -> None:
        folders = {}
        for folder in self._days(*_SHARES):
            name, changed_ns = folder.relative_to(self._root).as_posix(), folder.stat().st_mtime_ns
            known = self._folders.get(name)
            if known is None or known.changed_ns != changed_ns:
                known = _Folder(changed_ns, sum(_on_disk(f.stat().st_size) for f in _files(folder)))
            folders[name] = known
        changed = folders != self._folders
        self._folders = folders
        self._size_bytes = sum(folder.size_bytes for folder in folders.values())
        if changed:
            with suppress(OSError):  # A full disk must not stop the deleting.
                self._write(self._ledger_path, json.dumps(folders).encode())

    def _write(self, path: Path, data: bytes) -> None:
        # Always the same name, so that crashes leave no litter. No fsync: it would make the
        # database's commits, which verdicts wait for, queue behind megabytes of pictures.
        with replacing(path, draft=self._root / ".unfinished", durable=False) as draft:
            draft.write_bytes(data)


def _files(folder: Path) -> list[os.DirEntry[str]]:
    """Our own files: whatever else somebody has put here is neither counted nor deleted."""
    with os.scandir(folder) as entries:
        return [e for e in entries if e.name[:9].isdigit() and e.name.endswith(_SUFFIXES)]


def _on_disk(size_bytes: int) -> int:
    return -(-size_bytes // _BLOCK_BYTES) * _BLOCK_BYTES
