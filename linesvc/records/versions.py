"""Every version of the criteria that a station has had: who made it, when, why, and all of it.

Each is a file that is written once, before it judges a tire.
"""

import functools
import shutil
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


class Change(BaseModel, frozen=True):
    """`by` is None if it is unsigned. The first version has nothing to differ from, so no keys."""

    version: int
    time: datetime
    by: str | None
    reason: str
    keys: tuple[KeyChange, ...]
    recipe: str
    model: str | None
    criteria: dict[str, Any]  # Not `Criteria`, so that it still opens when a key is retired.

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
        """The version in force, unless none is on record or its file is damaged."""
        with suppress(InputError):
            return self.change(max(self.numbers(), default=0))
        return None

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

    def record(self, criteria: Criteria, by: str | None, reason: str) -> Change:
        """Add a version, unless the latest is the same. Keep its model first."""
        latest = self.latest()
        if latest and latest.led_to(criteria):
            return latest
        change = Change(
            version=max(self.numbers(), default=0) + 1,
            time=datetime.now(UTC),
            by=by,
            reason=reason,
            keys=latest.keys_toward(criteria) if latest else (),
            recipe=criteria.recipe.id,
            model=criteria.model,
            criteria=criteria.model_dump(mode="json"),
        )
        with replacing(self._path(change.version)) as draft:
            draft.write_text(change.model_dump_json(), encoding="utf-8")
        return change

    def model_path(self, model_id: str) -> Path:
        return self.folder / f"{model_id}.model"

    def keep_model(self, model_id: str, source: Path) -> None:
        path = self.model_path(model_id)
        if not (path.exists() and path.read_bytes() == source.read_bytes()):
            with replacing(path) as draft:
                shutil.copyfile(source, draft)

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:06}.json"

    def _version(self, number: int) -> tuple[Change, Criteria]:
        change = self.change(number)
        try:
            return change, Criteria.model_validate(change.criteria)
        except ValueError:
            raise InputError(f"version {number} has keys that this release cannot use") from None
