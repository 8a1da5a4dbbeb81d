from collections import Counter
from pathlib import Path

import click

from linesvc.app.model import surface_model
from linesvc.cli import _options
from linesvc.cli._damage import name_damage
from linesvc.cli._output import note, print_json, progress_bars
from linesvc.cli._period import period_options
from linesvc.config import Settings
from linesvc.domain.period import Period
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.text import printable
from linesvc.quality.proposal import differences, propose
from linesvc.quality.record_words import local_time
from linesvc.quality.replay import Basis, Replayed, Replayer
from linesvc.records.history import open_history

_MEANINGS = {
    Basis.FRAME: "inspected again from the whole frame",
    Basis.PATCHES: "graded again from the mark patches, with the stored surface score and light",
    Basis.PATCHES_SURFACE_UNTESTED: "graded again from the patches; no frame to try this model on",
    Basis.STATION_FAULT: "not replayed: uninspected through a fault of the station",
    Basis.NO_EVIDENCE: "not replayed: the pictures have expired or were never written",
    Basis.DAMAGED_EVIDENCE: "not replayed: the pictures cannot be read",
}


@click.command()
@_options.config
@click.option(
    "--with",
    "proposal",
    type=_options.PATH,
    help="A proposed config or recipe (.toml), or a surface model.",
)
@period_options
@_options.as_json
def command(settings: Settings, proposal: Path | None, period: Period, as_json: bool) -> None:
    """Judge stored evidence again, and list the tires whose verdict changes."""
    proposed = _proposed(settings, proposal) if proposal else settings
    bases: Counter[Basis] = Counter()
    changes: list[Replayed] = []
    with open_history(settings.station.data_dir) as history, progress_bars() as progress:
        replayer = Replayer(settings, proposed, surface_model(proposed))
        total = history.count(period)
        for done, attempt in enumerate(history.during(period), 1):
            result = replayer.replay(attempt.record)
            bases[result.basis] += 1
            if result.changed:
                changes.append(result)
            progress("Replaying", done, total)
    for change in changes:
        _print_change(change, as_json)
    _print_totals(bases, len(changes), as_json)
    name_damage(history.damage)


def _proposed(current: Settings, proposal: Path) -> Settings:
    proposed = propose(current, proposal)
    for line in differences(current, proposed) or ["no change to the recipe or the surface check"]:
        note(f"Proposed: {line}")
    if proposed.surface.model != current.surface.model and (
        proposed.surface.mode is not SurfaceMode.ENFORCE
    ):
        note('A model changes no verdict unless the proposal also sets surface.mode = "enforce".')
    return proposed


def _print_change(change: Replayed, as_json: bool) -> None:
    record, was, now = change.record, change.record.judgment, change.judgment
    assert now is not None
    if as_json:
        print_json(
            {
                "barcode": record.tire.barcode,
                "result_id": record.result_id,
                "created_at": record.created_at.isoformat(),
                "was": was.verdict,
                "was_reasons": was.reasons,
                "verdict": now.verdict,
                "reasons": now.reasons,
                "summary": now.summary,
                "basis": change.basis,
            }
        )
    else:
        when, verdicts = local_time(record.created_at)[:19], f"{was.verdict} -> {now.verdict}"
        click.echo(printable(f"{when}  {record.tire.barcode}  {verdicts}  {now.summary}"))


def _print_totals(bases: Counter[Basis], changed: int, as_json: bool) -> None:
    replayed = bases[Basis.FRAME] + bases[Basis.PATCHES] + bases[Basis.PATCHES_SURFACE_UNTESTED]
    if as_json:
        counts = {basis.value: bases[basis] for basis in Basis}
        print_json({"replayed": replayed, "changed": changed, "records": bases.total(), **counts})
        return
    click.echo(f"Replayed {replayed:,} of {bases.total():,} tires; {changed:,} changed verdict.")
    for basis, meaning in _MEANINGS.items():
        if bases[basis]:
            click.echo(f"{bases[basis]:>9,}  {meaning}")
