"""Writes a file whole or not at all."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path


@contextmanager
def replacing(path: Path, *, draft: Path | None = None, durable: bool = True) -> Iterator[Path]:
    """Yield a draft to write, and put it in the file's place if the block ends well.

    With `durable`, a power cut too leaves the old file or the new one. A writer of many files
    can name one `draft` on the same disk for them all, so that crashes leave no litter.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft or path.with_name(f".{os.getpid()}.{path.name[-60:]}.part")
    try:
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename == str(draft):  # The user knows the file by its own name.
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def unused_name(path: Path, moment: datetime | None = None) -> Path:
    """The name with the time in it, for a file that must make way and not be lost."""
    stem = f"{path.stem}-{(moment or datetime.now(UTC)).astimezone():%Y%m%d-%H%M%S}"
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(each for each in map(path.with_stem, stems) if not each.exists())
