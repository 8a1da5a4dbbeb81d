"""`linesvc accept`: a person accepts what a repair has left on a tire."""

from pathlib import Path

import click

from linesvc.app import repairs
from linesvc.app.signature import Signature
from linesvc.cli import _options
from linesvc.cli._output import note, print_json
from linesvc.config import load_settings
from linesvc.domain.acceptance import Acceptance
from linesvc.domain.barcode import bare_barcode
from linesvc.domain.text import printable
from linesvc.quality.signed import describe_acceptance
from linesvc.records.acceptances import Acceptances


@click.command()
@click.argument("barcode", required=False)
@_options.config
@click.option("--by", metavar="NAME", default="", help="Who has examined the tire.")
@click.option("--reason", metavar="TEXT", default="", help="Why, such as the repair's number.")
@click.option("--withdraw", is_flag=True, help="Take back what was accepted for this barcode.")
@_options.as_json
def command(
    barcode: str | None, config_path: Path, by: str, reason: str, withdraw: bool, as_json: bool
) -> None:
    """Accept what a repaired tire was last rejected for. It then passes if nothing else is wrong.

    With no BARCODE, list all that was ever accepted or withdrawn.
    """
    settings = load_settings(config_path)
    if barcode is None:
        if by or reason or withdraw:
            raise click.UsageError("give the tire's BARCODE")
        if not (listed := Acceptances(settings.station.data_dir).all()):
            note("Nothing has been accepted.")
    elif withdraw:
        listed = [repairs.withdraw(settings, bare_barcode(barcode), Signature.typed(by, reason))]
    else:
        signature = Signature.typed(by, reason)
        record = repairs.last_judged(settings, barcode).record
        listed = [repairs.accept(settings, record, signature)]
    for each in listed:
        if as_json:
            print_json(_fields(each))
        else:
            click.echo(printable(f"{each.barcode}  {describe_acceptance(each)}"))


def _fields(acceptance: Acceptance) -> dict[str, object]:
    copied = ("barcode", "by", "user", "reason", "words", "result_id")
    return {
        "time": acceptance.time.isoformat(),
        **{key: getattr(acceptance, key) for key in copied},
        "withdrawn": not acceptance.findings,
    }
