"""Every version of the criteria that a station has had: who made it, when, why, and all of it.

Each is a file that is written once, before it judges a tire. A large part of one, such as a
recipe with many products, is a compressed file named by its content, which versions share.
"""

import functools
import gzip
import hashlib
import json
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from linesvc.domain.criteria import Criteria, KeyChange, key_changes
from linesvc.domain.errors import InputError
from linesvc.domain.period import Period
from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Record
from linesvc.files.atomic import replacing

Others = Mapping[str, Mapping[str, Any]]
"""What bears on a verdict beside the criteria, by kind. A kind that is left out is unchanged."""

SETUP, PRODUCTS = "setup", "products"
TABLE_SAVED = "unsigned change, found in the table of products"

_TRIAL_ENDED = "the run with a simulated camera is over"
_PARTS = ("keys", "criteria")
_LARGE_PART_BYTES = 16_000
_LEAST_MODELS_KEPT = 3  # The next, the one in force, and the one to go back to.


class Change(BaseModel, frozen=True):
    """`by` is None if it is unsigned. The first version has nothing to differ from, so no keys.

    `user` is the operating system's, beside the name as typed. Releases before 0.3.0 kept none.
    `trial` marks one that a simulator's run made for itself, and that no file ever held.
    `first_number` is the one that it was made with, if a restore needed that for another.
    """

    version: int
    time: datetime
    by: str | None
    reason: str
    keys: tuple[KeyChange, ...]
    recipe: str
    model: str | None
    criteria: dict[str, Any]  # Not `Criteria`, so that it still opens when a key is retired.
    trial: bool | None = None
    first_number: int | None = None
    user: str | None = None

    @property
    def ends_trial(self) -> bool:
        return self.reason == _TRIAL_ENDED and not self.by

    @property
    def is_trial(self) -> bool:
        if self.trial is None:  # From before they were marked.
            return not self.by and any((k.key, k.new) == ("surface.mode", "off") for k in self.keys)
        return self.trial

    @property
    def keys_to_sign(self) -> tuple[KeyChange, ...]:
        """The table of products is in force once saved, so it can only be signed afterwards."""
        return self.keys if self.reason == TABLE_SAVED and not self.by else ()

    def led_to(self, criteria: Criteria) -> bool:
        return self.recipe == criteria.recipe.id and not self.keys_toward(criteria)

    def keys_toward(self, criteria: Criteria) -> tuple[KeyChange, ...]:
        return key_changes(self.criteria, criteria.model_dump(mode="json"))


class VersionStore:
    """Anyone may read. Only the holder of the station's lock may `record`."""

    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / "versions"
        self.requests = self.folder / "requests"
        self._cached = functools.lru_cache(8)(self._version)
        self._part = functools.lru_cache(2)(self._read_part)

    def numbers(self) -> list[int]:
        names = (path.stem for path in self.folder.glob("*.json"))
        return sorted(int(name) for name in names if name.isdecimal())

    def files(self) -> list[Path]:
        """All that a backup must hold."""
        kinds = ("*.gz", "*.model", "*.json")
        return [path for kind in kinds for path in sorted(self.folder.glob(kind))]

    def change(self, number: int) -> Change:
        """Raises `InputError` if there is none, or it is damaged."""
        path = self.path(number)
        try:
            fields = json.loads(path.read_bytes())
            parts = {key: self._part(fields[key]) for key in _PARTS if isinstance(fields[key], str)}
            return Change.model_validate(fields | parts)
        except FileNotFoundError:
            raise InputError(f"there is no version {number}; 'linesvc changes' lists all") from None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}: damaged; take it from a backup") from None

    def during(self, period: Period) -> tuple[list[Change], list[str]]:
        """Oldest first, and what is wrong with any file that cannot be read."""
        changes, troubles = [], []
        for number in self.numbers():
            try:
                change = self.change(number)
            except InputError as error:
                troubles.append(str(error))
            else:
                if change.time in period:
                    changes.append(change.model_copy(update={"criteria": {}}))  # They are large.
        return changes, troubles

    def latest(self) -> Change | None:
        """The line's version, unless none is on record or its file is damaged."""
        with suppress(InputError):
            return next(self.of_the_line(), None) or self._newest()
        return None

    def of_the_line(self) -> Iterator[Change]:
        """Newest first, less trials."""
        changes = map(self.change, reversed(self.numbers()))
        return (change for change in changes if not change.is_trial)

    def criteria(self, number: int) -> Criteria:
        return self._cached(number)[1]

    def behind(self, record: Record) -> tuple[Change, Criteria] | None:
        """The version that judged a tire, if it is kept. Release 0.1.0 kept none."""
        versions = record.versions
        if versions.criteria is None:
            return None
        for number in self._candidates(versions.criteria, record):
            with suppress(InputError):
                change, criteria = self._cached(number)
                # Numbers start over if the folder is lost.
                if (change.recipe, change.model) == (versions.recipe, versions.model):
                    return change, criteria
        return None

    def recipe_of(self, record: Record, otherwise: Recipe) -> Recipe:
        """That of the tire's product on its day, if it is kept."""
        kept = self.behind(record)
        return (kept[1].recipe if kept else otherwise).for_product(record.product_code)

    def keys_toward(self, others: Others) -> tuple[KeyChange, ...]:
        """A kind that is on record for the first time has nothing to differ from."""
        known = ((self._known(kind), now) for kind, now in others.items())
        return tuple(key for was, now in known if was is not None for key in key_changes(was, now))

    def record(
        self,
        criteria: Criteria,
        others: Others,
        by: str | None,
        reason: str,
        trial: bool = False,
        user: str | None = None,
    ) -> Change:
        """Add a version, unless the latest is the same. Keep its model first."""
        newest = self._newest()
        latest = newest if trial else self.latest()
        keys = (latest.keys_to_sign if by and latest else ()) + self.keys_toward(others)
        if newest and latest and newest.version != latest.version:  # A trial came between.
            returned = {
                "time": datetime.now(UTC),
                "by": None,
                "user": None,
                "reason": _TRIAL_ENDED,
                "keys": key_changes(newest.criteria, latest.criteria),
                "trial": False,
                "first_number": None,
            }
            latest = self._add(latest.model_copy(update=returned))
        if keys or not (latest and latest.led_to(criteria) and latest.is_trial == trial):
            change = Change(
                version=0,
                time=datetime.now(UTC),
                by=by,
                user=user,
                reason=reason,
                keys=latest.keys_toward(criteria) + keys if latest else (),
                recipe=criteria.recipe.id,
                model=criteria.model,
                criteria=criteria.model_dump(mode="json"),
                trial=trial,
            )
            latest = self._add(change)
        for kind, now in others.items():
            with suppress(OSError):  # Then the same keys go on record once more.
                self._note(kind, now)
        return latest

    def model_path(self, model_id: str) -> Path:
        return self.folder / f"{model_id}.model"

    def keep_model(self, model_id: str, source: Path, id_of: Callable[[Path], str]) -> None:
        """The copy is what gets checked, since somebody may replace the source at any moment."""
        path = self.model_path(model_id)
        if not (path.exists() and path.read_bytes() == source.read_bytes()):
            with replacing(path) as draft:
                shutil.copyfile(source, draft)
                with suppress(InputError):
                    if id_of(draft) == model_id:
                        return
                raise InputError(f"{source} was replaced just now, and nothing changed; try again")

    def prune_models(self, next_id: str, most_bytes: float) -> None:
        """Delete those that were in force longest ago. Their versions stay on record."""
        sizes = {path.stem: path.stat().st_size for path in self.folder.glob("*.model")}
        if sum(sizes.values()) <= most_bytes:
            return
        changes, troubles = self.during(Period())
        if troubles:  # One of those may be in force.
            return
        used = [next_id, *(change.model for change in reversed(changes)), *sizes]
        newest_first = [each for each in dict.fromkeys(used) if each and each in sizes]
        while len(newest_first) > _LEAST_MODELS_KEPT and sum(sizes.values()) > most_bytes:
            del sizes[oldest := newest_first.pop()]
            with suppress(OSError):  # Windows keeps a file that a backup has open.
                self.model_path(oldest).unlink()

    def renumber(self, number: int, after: int) -> None:
        """Give a version a number at the end, and beyond `after`. Its records still find it."""
        change = self.change(number)
        self._add(change.model_copy(update={"first_number": change.first_number or number}), after)
        self.path(number).unlink()

    def path(self, number: int) -> Path:
        return self.folder / f"{number:06}.json"

    def _add(self, change: Change, after: int = 0) -> Change:
        change = change.model_copy(update={"version": max([after, *self.numbers()]) + 1})
        fields = change.model_dump(mode="json")
        for key in _PARTS:
            if len(text := json.dumps(fields[key]).encode()) > _LARGE_PART_BYTES:
                fields[key] = f"{hashlib.sha256(text).hexdigest()[:24]}.json.gz"
                with replacing(self.folder / fields[key]) as draft:
                    draft.write_bytes(gzip.compress(text, compresslevel=6, mtime=0))
        with replacing(self.path(change.version)) as draft:
            draft.write_text(
                json.dumps(fields, ensure_ascii=False, separators=(",", ":")), encoding="utf-8"
            )
        return change

    def _read_part(self, name: str) -> Any:
        try:
            return json.loads(gzip.decompress((path := self.folder / name).read_bytes()))
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{path}: damaged or gone; take it from a backup") from None

    def _candidates(self, number: int, record: Record) -> Iterator[int]:
        """The number that a record names. A restore may have changed it, so then by time."""
        yield number
        moment, names = record.created_at, (record.versions.recipe, record.versions.model)
        alike = [each for each in self._all if (each.recipe, each.model) == names]
        alike.sort(key=lambda each: (each.time > moment, abs(each.time - moment)))
        yield from (each.version for each in alike)

    @functools.cached_property
    def _all(self) -> list[Change]:
        return self.during(Period())[0]

    def _newest(self) -> Change | None:
        with suppress(InputError):
            return self.change(max(self.numbers(), default=0))
        return None

    def _states(self, kind: str) -> list[Path]:
        """Numbered, so that one which a restore brings back does not replace the latest."""
        return sorted(self.folder.glob(f"[0-9]*.{kind}.json"))

    def _known(self, kind: str) -> Any:
        with suppress(IndexError, OSError, ValueError):
            return json.loads(self._states(kind)[-1].read_bytes())
        return None

    def _note(self, kind: str, now: Mapping[str, Any]) -> None:
        if now != self._known(kind):
            with replacing(self.folder / f"{max(self.numbers()):06}.{kind}.json") as draft:
                draft.write_text(json.dumps(now), encoding="utf-8")
            for path in self._states(kind)[:-1]:
                path.unlink()

    def _version(self, number: int) -> tuple[Change, Criteria]:
        change = self.change(number)
        try:
            return change, Criteria.model_validate(change.criteria)
        except ValueError:
            raise InputError(f"version {number} has keys that this release cannot use") from None
