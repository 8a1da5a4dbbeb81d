"""What people have said of kept frames: a log that only grows, one JSON object a line.

It lies beside the database and not in it, so that no verdict ever waits for a reviewer.
"""

from enum import StrEnum
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from linesvc.files.account import os_user
from linesvc.files.line_log import append_line, read_lines


class Condition(StrEnum):
    GOOD = "good"
    DAMAGED = "damaged"
    BAD_MARKS = "bad_marks"  # Or bad in any other way that is no example of damaged rubber.


class Choice(BaseModel, frozen=True):
    """With no `condition`, it takes back the latest choice that stands for this attempt.

    `by` is the name as typed. The log adds `user`, the operating system's.
    """

    time: AwareDatetime
    by: str
    result_id: str
    barcode: str
    condition: Condition | None
    user: str | None = None


def reviews_path(data_dir: Path) -> Path:
    return data_dir / "reviews.jsonl"


class Reviews:
    """The choices that stand. `troubles` names the lines that could not be read."""

    def __init__(self, data_dir: Path) -> None:
        self._path = reviews_path(data_dir)
        self._stacks: dict[str, list[tuple[int, Choice]]] = {}
        self._count = 0
        self.troubles: list[str] = []
        for number, line in enumerate(read_lines(self._path), 1):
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
        choice = choice.model_copy(update={"user": os_user()})
        append_line(self._path, choice.model_dump_json().encode())
        self._apply(choice)

    def _apply(self, choice: Choice) -> None:
        self._count += 1
        stack = self._stacks.setdefault(choice.result_id, [])
        if choice.condition:
            stack.append((self._count, choice))
        elif stack:
            stack.pop()
