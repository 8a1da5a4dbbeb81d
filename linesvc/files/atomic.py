"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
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
