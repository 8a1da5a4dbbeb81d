"""Rewrites a station's config, recipe and model: all of them or none, also after a kill.

A note beside the config says what is under way. Whoever finds the note of a dead command
settles it before reading the files, so a half-made change is never taken for somebody's edit.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from linesvc.app.handover import PATIENCE_S, filled_slots
from linesvc.domain.criteria import Criteria
from linesvc.domain.errors import InputError
from linesvc.files.atomic import replacing
from linesvc.files.lock import exclusive
from linesvc.records.versions import VersionStore

Tell = Callable[[str], None]

SIGNED = "signed"
"""A goal that any signed version reaches. Under `only_change`, no other command can make one."""


class _File(BaseModel, frozen=True):
    """`kept` is the copy of what it held, if it was there. `digest` is of what it is to hold."""

    path: Path
    kept: Path | None
    digest: str

    @property
    def is_rewritten(self) -> bool:
        return _digest(_content(self.path)) == self.digest

    @property
    def is_as_before(self) -> bool:
        return _content(self.path) == (_content(self.kept) if self.kept else None)


class _Note(BaseModel, frozen=True):
    """With a `goal`, the change counts only once a version after `last_version` has reached it."""

    data_dir: Path
    files: tuple[_File, ...]
    goal: str | None
    last_version: int

    @property
    def is_done(self) -> bool:
        if self.goal is None:
            return not any(file.is_as_before for file in self.files)
        store = VersionStore(self.data_dir)
        later = (number for number in store.numbers() if number > self.last_version)
        if self.goal == SIGNED:
            return any(store.change(number).by for number in later)
        return any(goal_of(store.criteria(number)) == self.goal for number in later)


def goal_of(criteria: Criteria) -> str:
    """Names all that going back puts back."""
    return _digest(criteria.model_dump_json(exclude={"challenge"}).encode())


def as_bak(path: Path) -> Path:
    return path.with_name(f"{path.name}.bak")


@contextmanager
def only_change(
    config_path: Path, data_dir: Path, tell: Tell, patience_s: float = 0
) -> Iterator[None]:
    """Keep other changes out, and settle what a dead one has left. Raises `InputError`."""
    refusal = InputError(f"another apply or restore is at work on {data_dir}; nothing changed")
    with exclusive(data_dir / "change.lock", refusal, patience_s):
        if undone := _settle(config_path, data_dir):
            tell(f"A change was cut short. As they were before it: {', '.join(map(str, undone))}.")
        yield


def settle(config_path: Path, tell: Tell) -> None:
    """For a command that only reads the files. It waits for a change that is still at work."""
    if note := _read_note(config_path):
        with only_change(config_path, note.data_dir, tell, PATIENCE_S):
            pass


@contextmanager
def rewritten(
    config_path: Path,
    data_dir: Path,
    contents: Mapping[Path, bytes],
    keep_as: Callable[[Path], Path],
    goal: str | None = None,
) -> Iterator[dict[Path, Path | None]]:
    """Call it within `only_change`. Yields the files that changed, and where each old one is.

    Unless the block ends well, or has put a version with the `goal` on record, all are put back.
    """
    files = []
    for path, content in contents.items():
        if (old := _content(path)) != content:
            kept = None if old is None else _write(keep_as(path).absolute(), old, like=path)
            files.append(_File(path=path.absolute(), kept=kept, digest=_digest(content)))
    last_version = max(VersionStore(data_dir).numbers(), default=0)
    note = _Note(
        data_dir=data_dir.absolute(), files=tuple(files), goal=goal, last_version=last_version
    )
    _write(_note_path(config_path), note.model_dump_json().encode(), like=config_path)
    changed = {path: file for path in contents for file in files if file.path == path.absolute()}
    try:
        for path in changed:
            _write(path, contents[path], like=path)
        yield {path: file.kept for path, file in changed.items()}
        _note_path(config_path).unlink()
    finally:
        _settle(config_path, data_dir)


def _settle(config_path: Path, data_dir: Path) -> list[Path]:
    """Returns the files that were put back. One that somebody has edited since stays."""
    for slot in filled_slots(VersionStore(data_dir).requests):
        slot.remove()  # Its sender is gone.
    if not (note := _read_note(config_path)):
        return []
    undone = [] if note.is_done else [file for file in note.files if file.is_rewritten]
    for file in undone:
        if file.kept:
            _write(file.path, file.kept.read_bytes(), like=file.path)
        else:
            file.path.unlink()
    _note_path(config_path).unlink()
    return [file.path for file in undone]


def _note_path(config_path: Path) -> Path:
    return config_path.with_name(f".{config_path.name}.rewriting")


def _read_note(config_path: Path) -> _Note | None:
    content = _content(path := _note_path(config_path))
    try:
        return None if content is None else _Note.model_validate_json(content)
    except ValueError:
        raise InputError(f"{path}: damaged; check the config and recipe, then delete it") from None


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


def _write(path: Path, content: bytes, like: Path) -> Path:
    with replacing(path.resolve()) as draft:
        draft.write_bytes(content)
        if like.exists():
            draft.chmod((before := like.stat()).st_mode)
            if sys.platform != "win32":  # After root has gone back, the service must still read it.
                with suppress(PermissionError):
                    os.chown(draft, before.st_uid, before.st_gid)
    return path
