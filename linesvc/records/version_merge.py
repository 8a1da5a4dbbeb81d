"""Adds to a station's versions those that only a backup has. Safe to cut short, and to repeat.

A version is known by its time, because a PC that ran before its backup came has given the same
numbers to other versions. The backup's keep their numbers, and that PC's own move to the end.
"""

import shutil
from collections import Counter

from linesvc.domain.period import Period
from linesvc.files.atomic import replacing, unused_name
from linesvc.records.versions import Change, VersionStore


def merge_versions(store: VersionStore, backup: VersionStore) -> None:
    own, _damaged = store.during(Period())
    saved, _damaged = backup.during(Period())
    copies = Counter(change.time for change in own)
    lacking = {change.version for change in saved if change.time not in copies}
    for change in _in_the_way(own, saved, lacking):
        if copies[change.time] > 1:  # A merge that was cut short has made its new file.
            store.path(change.version).unlink()
            copies[change.time] -= 1
        else:
            store.renumber(change.version, after=max(backup.numbers()))
    for path in map(store.path, lacking):
        if path.exists():  # It could not be read, or it would have moved.
            path.rename(unused_name(path))
    known = {backup.path(change.version) for change in saved if change.time in copies}
    for source in backup.files():
        if source not in known and not (path := store.folder / source.name).exists():
            with replacing(path) as draft:
                shutil.copyfile(source, draft)


def _in_the_way(own: list[Change], saved: list[Change], needed: set[int]) -> list[Change]:
    """Those whose numbers are `needed`. The station's later ones follow, to stay in order."""
    clashing = [change.version for change in own if change.version in needed]
    settled = {change.time for change in saved}
    settled |= {change.time for change in own if change.first_number}
    return [
        change
        for change in own
        if change.version in needed
        or (clashing and change.version > clashing[0] and change.time not in settled)
    ]
