"""How commands print: results on standard output, everything else on standard error."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import Progress as Bars
from rich.progress import TaskID

from linesvc.domain.progress import Progress


def print_json(item: Mapping[str, object]) -> None:
    click.echo(json.dumps(item, allow_nan=False))


def note(message: str) -> None:
    click.echo(message, err=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show one bar for each stage that reports."""
    tasks: dict[str, TaskID] = {}
    with Bars(console=Console(stderr=True), redirect_stdout=False) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield show
