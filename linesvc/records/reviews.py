"""What people have said of kept frames: a log that only grows, one JSON object a line.

It lies beside the database and not in it, so that no verdict ever waits for a reviewer.
"""

import os
from enum import StrEnum
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from linesvc.files.atomic import replacing


class Condition(StrEnum):
    GOOD = "good"
    DAMAGED = "damaged"
    BAD_MARKS = "bad_marks"  # Or bad in any other way that is no example of damaged rubber.


class Choice(BaseModel, frozen=True):
    """With no `condition`, it takes back the latest choice that stands for this attempt."""

    time: AwareDatetime
    by: str
    result_id: str
    barcode: str
    condition: Condition | None


def reviews_path(data_dir: Path) -> Path:
    return data_dir / "reviews.jsonl"


class Reviews:
    """The choices that stand. `troubles` names the lines that could not be read."""

    def __init__(self, data_dir: Path) -> None:
        self._path = reviews_path(data_dir)
        self._stacks: dict[str, list[tuple[int, Choice]]] = {}
        self._count = 0
        self.troubles: list[str] = []
        for number, line in enumerate(_lines(self._path), 1):
            try:
                if line.strip():
                    self._apply(Choice.model_validate_json(line))
            except ValidationError:
                self.troubles.append(f"{self._path}, line {number}: damaged; mend or delete it")

    def of(self, result_id: str) -> Choice | None:
        stack = self._stacks.get(result_id)
        return stack[-1][1] if stack else None

    def result_ids(self) -> list[str]:
        """Of every attempt that ever had a choice."""
        return list(self._stacks)

    def standing(self) -> list[Choice]:
        """One for each reviewed attempt, in the order made, whatever the clock said."""
        return [choice for _, choice in sorted(s[-1] for s in self._stacks.values() if s)]

    def add(self, choice: Choice) -> None:
        """On the disk when this returns. Raises `OSError`."""
        with self._path.open("ab+") as file:
            file.seek(max(file.tell() - 1, 0))
            # A line that a power cut left unfinished must not spoil this one.
            start = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(start + choice.model_dump_json().encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._apply(choice)

    def _apply(self, choice: Choice) -> None:
        self._count += 1
        stack = self._stacks.setdefault(choice.result_id, [])
        if choice.condition:
            stack.append((self._count, choice))
        elif stack:
            stack.pop()


def restore_reviews(saved: Path, data_dir: Path) -> str:
    """Put a backup's choices ahead of any made since, and say what was done."""
    path = reviews_path(data_dir)
    with replacing(path) as draft:
        lines = dict.fromkeys(_lines(saved) + _lines(path))
        draft.write_bytes(b"".join(line + b"\n" for line in lines))
    return f"{path}: restored, with any newer choices"


def _lines(path: Path) -> list[bytes]:
    try:
        return path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except FileNotFoundError:
        return []
