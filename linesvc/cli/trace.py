from pathlib import Path

import click

from linesvc.cli import _options
from linesvc.cli._damage import name_damage
from linesvc.cli._output import note, print_json
from linesvc.config import load_settings
from linesvc.domain.errors import InputError
from linesvc.domain.text import printable
from linesvc.quality.record_words import local_time
from linesvc.quality.trace import Traced, trace
from linesvc.records.evidence_files import day_and_time
from linesvc.records.history import History, open_history

_MOST_SUGGESTED = 5


@click.command()
@click.argument("barcode")
@_options.config
@click.option("--pictures", type=_options.PATH, help="Copy the tire's pictures into this folder.")
@_options.as_json
def command(barcode: str, config_path: Path, pictures: Path | None, as_json: bool) -> None:
    """Show everything known of one tire: every attempt, oldest first."""
    data_dir = load_settings(config_path).station.data_dir
    with open_history(data_dir) as history:
        attempts = trace(history, data_dir, barcode)
        if not attempts and not history.damage:
            raise InputError(
                f"no record of barcode '{printable(barcode)}'{_hint(history, barcode)}"
            )
    for number, traced in enumerate(attempts, 1):
        if as_json:
            print_json(traced.as_json())
        else:
            _print(traced, f"attempt {number} of {len(attempts)}")
        if pictures:
            prefix = "-".join(day_and_time(traced.attempt.record.created_at))
            note(f"Copied {traced.copy_pictures(pictures, prefix)} pictures to {pictures}")
    name_damage(history.damage)


def _hint(history: History, barcode: str) -> str:
    alike = history.ending_in(barcode.strip(), _MOST_SUGGESTED)
    if barcodes := dict.fromkeys(printable(each.record.tire.barcode) for each in alike):
        return f"; the latest that end like it: {', '.join(barcodes)}"
    return " (leading zeros and letter case count)"


def _print(traced: Traced, place: str) -> None:
    record = traced.attempt.record
    flag = ", SIMULATED" if record.simulated else ""
    title = f"{printable(record.tire.barcode)}, {place}, {local_time(record.created_at)}{flag}"
    click.secho(title, bold=True)
    facts = {record.judgment.verdict.value: [record.judgment.summary], **traced.facts()}
    for heading, lines in facts.items():
        for index, line in enumerate(lines):
            click.echo(f"  {'' if index else heading:<13}{printable(line)}")
    click.echo()
