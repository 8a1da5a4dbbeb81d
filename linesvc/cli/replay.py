from collections import Counter
from pathlib import Path

import click

from linesvc.app.model import surface_model
from linesvc.cli import _options
from linesvc.cli._damage import name_damage
from linesvc.cli._output import note, print_json, progress_bars
from linesvc.cli._period import period_options
from linesvc.cli._priority import give_way
from linesvc.cli._replay import change_fields, describe_bases, describe_change
from linesvc.config import Settings
from linesvc.domain.errors import ConfigError
from linesvc.domain.period import Period
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.text import printable
from linesvc.quality.proposal import differences, propose
from linesvc.quality.replay import Basis, Replayed, Replayer
from linesvc.records.history import open_history
from linesvc.vision.surface.model import SurfaceModel


@click.command()
@_options.config
@click.option(
    "--with",
    "proposal",
    type=_options.PATH,
    help="A proposed config or recipe (.toml), or a surface model.",
)
@_options.product
@period_options
@_options.as_json
def command(
    settings: Settings, proposal: Path | None, product: str | None, period: Period, as_json: bool
) -> None:
    """Judge stored evidence again, and list the tires whose verdict changes.

    Without --with, each tire is judged by the recipe and model of its day.
    """
    give_way()
    proposed = _proposed(settings, proposal) if proposal else None
    bases: Counter[Basis] = Counter()
    changes: list[Replayed] = []
    with open_history(settings.station.data_dir) as history, progress_bars() as progress:
        replayer = Replayer(settings, proposed, _model(settings, proposed))
        total = history.count(period)
        for done, attempt in enumerate(history.during(period, product), 1):
            result = replayer.replay(attempt.record)
            bases[result.basis] += 1
            if result.changed:
                changes.append(result)
            progress("Replaying", done, total)
    for change in changes:
        if as_json:
            print_json(change_fields(change))
        else:
            click.echo(printable(describe_change(change)))
    _print_totals(bases, len(changes), as_json)
    name_damage(history.damage)


def _model(current: Settings, proposed: Settings | None) -> SurfaceModel | None:
    """The tires of a model that this release refuses are counted apart."""
    try:
        return surface_model(proposed or current)
    except ConfigError as error:
        if proposed:
            raise
        note(f"Note: {error}")
        return None


def _proposed(current: Settings, proposal: Path) -> Settings:
    proposed = propose(current, proposal)
    for line in differences(current, proposed) or ["no change to the recipe or the surface check"]:
        note(f"Proposed: {line}")
    if proposed.surface.model != current.surface.model and (
        proposed.surface.mode is not SurfaceMode.ENFORCE
    ):
        note('A model changes no verdict unless the proposal also sets surface.mode = "enforce".')
    return proposed


def _print_totals(bases: Counter[Basis], changed: int, as_json: bool) -> None:
    replayed = bases[Basis.FRAME] + bases[Basis.PATCHES] + bases[Basis.PATCHES_SURFACE_UNTESTED]
    if as_json:
        counts = {basis.value: bases[basis] for basis in Basis}
        print_json({"replayed": replayed, "changed": changed, "records": bases.total(), **counts})
        return
    click.echo(f"Replayed {replayed:,} of {bases.total():,} tires; {changed:,} changed verdict.")
    for line in describe_bases(bases):
        click.echo(line)
