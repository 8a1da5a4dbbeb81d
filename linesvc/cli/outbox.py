from contextlib import closing
from pathlib import Path

import click

from linesvc.cli import _options
from linesvc.cli._output import print_json
from linesvc.config import load_settings
from linesvc.domain.text import printable
from linesvc.records.database import open_for_reading, open_for_writing
from linesvc.records.outbox import Outbox

_REFUSALS_SHOWN = 20


@click.command("outbox")
@_options.config
@click.option("--resend", is_flag=True, help="Queue the refused reports again.")
@_options.as_json
def command(config_path: Path, resend: bool, as_json: bool) -> None:
    """Show the reports that the MES has yet to take."""
    data_dir = load_settings(config_path).station.data_dir
    with closing(open_for_reading(data_dir)) as database:
        resent = 0
        if resend:
            with closing(open_for_writing(data_dir)) as writable:
                resent = Outbox(writable).resend_refused()
        outbox = Outbox(database)
        (waiting, refused), refusals = outbox.counts(), outbox.refusals(_REFUSALS_SHOWN)
    if as_json:
        print_json({"waiting": waiting, "refused": refused, "resent": resent})
        return
    if resend:
        click.echo(f"Queued {resent} refused reports again. The running service sends them.")
    click.echo(f"{waiting} waiting, {refused} refused.")
    for each in refusals:
        click.echo(printable(f"{each.barcode}  {each.result_id}  {each.words}"))
