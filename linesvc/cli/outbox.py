import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import click

from linesvc.cli import _options
from linesvc.cli._output import print_json
from linesvc.config import load_settings
from linesvc.domain.errors import InputError
from linesvc.domain.text import printable
from linesvc.records.database import database_path, open_for_reading, open_for_writing
from linesvc.records.outbox import DAMAGED, Outbox, backlog

_REFUSALS_SHOWN = 20


@click.command("outbox")
@_options.config
@click.option("--resend", is_flag=True, help="Queue the refused reports again.")
@_options.as_json
def command(config_path: Path, resend: bool, as_json: bool) -> None:
    """Show the reports that the MES and the broker have yet to take."""
    data_dir = load_settings(config_path).station.data_dir
    try:
        with closing(open_for_reading(data_dir)) as database:
            resent = _resend(data_dir) if resend else 0
            owed = backlog(database)
            lines = {name: _kept_back(Outbox(database, name)) for name in owed}
    except sqlite3.Error as error:
        raise InputError(f"{database_path(data_dir)}: {error}") from None
    waiting = sum(each.waiting for each in owed.values())
    refused = sum(each.refused for each in owed.values())
    if as_json:
        queues = {name: asdict(each) for name, each in owed.items()}
        print_json({"waiting": waiting, "refused": refused, "resent": resent, "queues": queues})
        return
    if resend:
        click.echo(f"Queued {resent} refused reports again. The running service sends them.")
    click.echo(f"{waiting} waiting, {refused} refused.")
    for name, each in owed.items():
        click.echo(f"{name}: {each.waiting} waiting, {each.refused} refused")
        for line in lines[name]:
            click.echo(printable(f"  {line}"))


def _resend(data_dir: Path) -> int:
    with closing(open_for_writing(data_dir, create=False)) as database:
        return sum(Outbox(database, name).resend_refused() for name in backlog(database))


def _kept_back(outbox: Outbox) -> list[str]:
    refusals = outbox.refusals(_REFUSALS_SHOWN)
    return [
        *(f"{each.barcode}  {each.result_id}  {each.words}" for each in refusals),
        *(f"{DAMAGED} {number}" for number in outbox.damaged(_REFUSALS_SHOWN)),
    ]
