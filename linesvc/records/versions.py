"""Every version of the criteria that a station has had: who made it, when, why, and all of it.

Each is a file that is written once, before it judges a tire.
"""

import functools
import json
import shutil
from collections.abc import Iterator, Mapping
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


class Change(BaseModel, frozen=True):
    """`by` is None if it is unsigned. The first version has nothing to differ from, so no keys.

    `trial` marks one that a simulator's run made for itself, and that no file ever held.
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

    def numbers(self) -> list[int]:
        names = (path.stem for path in self.folder.glob("*.json"))
        return sorted(int(name) for name in names if name.isdecimal())

    def change(self, number: int) -> Change:
        """Raises `InputError` if there is none, or it is damaged."""
        path = self._path(number)
        try:
            return Change.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            raise InputError(f"there is no version {number}; 'linesvc changes' lists all") from None
        except ValueError:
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
        with suppress(InputError):
            change, criteria = self._cached(versions.criteria)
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
        self, criteria: Criteria, others: Others, by: str | None, reason: str, trial: bool = False
    ) -> Change:
        """Add a version, unless the latest is the same. Keep its model first."""
        latest = self._newest() if trial else self.latest()
        keys = (latest.keys_to_sign if by and latest else ()) + self.keys_toward(others)
        if keys or not (latest and latest.led_to(criteria) and latest.is_trial == trial):
            latest = Change(
                version=max(self.numbers(), default=0) + 1,
                time=datetime.now(UTC),
                by=by,
                reason=reason,
                keys=latest.keys_toward(criteria) + keys if latest else (),
                recipe=criteria.recipe.id,
                model=criteria.model,
                criteria=criteria.model_dump(mode="json"),
                trial=trial,
            )
            with replacing(self._path(latest.version)) as draft:
                draft.write_text(latest.model_dump_json(), encoding="utf-8")
        for kind, now in others.items():
            with suppress(OSError):  # Then the same keys go on record once more.
                self._note(kind, now)
        return latest

    def model_path(self, model_id: str) -> Path:
        return self.folder / f"{model_id}.model"

    def keep_model(self, model_id: str, source: Path) -> None:
        path = self.model_path(model_id)
        if not (path.exists() and path.read_bytes() == source.read_bytes()):
            with replacing(path) as draft:
                shutil.copyfile(source, draft)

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

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:06}.json"

    def _version(self, number: int) -> tuple[Change, Criteria]:
        change = self.change(number)
        try:
            return change, Criteria.model_validate(change.criteria)
        except ValueError:
            raise InputError(f"version {number} has keys that this release cannot use") from None
