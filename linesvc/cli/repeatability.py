"""`linesvc repeatability`: a gauge study from repeated passes of the same tires."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from linesvc.cli import _options
from linesvc.cli._damage import name_damage
from linesvc.cli._output import print_json, progress_bars
from linesvc.cli._period import period_options
from linesvc.config import Settings
from linesvc.domain.errors import ConfigError
from linesvc.domain.period import Period
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.text import printable
from linesvc.quality.repeatability import Grade, Study, study
from linesvc.quality.repeated_passes import passes_in_pictures, passes_on_record
from linesvc.records.history import open_history
from linesvc.records.versions import VersionStore
from linesvc.training.model_file import load_model


@click.command()
@click.argument("barcodes", metavar="[BARCODE]...", nargs=-1)
@click.option("--pictures", type=_options.PATH, help="Instead of records: a subfolder a tire.")
@_options.product
@_options.optional_config
@period_options
@_options.as_json
def command(
    settings: Settings,
    period: Period,
    barcodes: tuple[str, ...],
    pictures: Path | None,
    product: str | None,
    as_json: bool,
) -> None:
    """Show how grades and verdicts repeat when the same tires pass again (AIAG MSA).

    With no barcode, it takes every tire that came twice in the period.
    """
    if bool(pictures) == bool(barcodes or period != Period()):
        raise ConfigError("give barcodes or a period, such as --last 1h, or else --pictures alone")
    if product is not None and not pictures:
        raise ConfigError("--product goes with --pictures; a record knows its own")
    if pictures:
        surface = settings.surface
        checked = surface.model and surface.mode is not SurfaceMode.OFF
        model = load_model(surface.model) if surface.model and checked else None
        recipe = _options.product_recipe(settings.recipe, product)
        with progress_bars() as progress:
            passes = passes_in_pictures(pictures, recipe, model, surface, progress)
        _print(study(passes), as_json)
    else:
        store = VersionStore(settings.station.data_dir)
        recipe_of = partial(store.recipe_of, otherwise=settings.recipe)
        with open_history(settings.station.data_dir) as history:
            passes = passes_on_record(history, barcodes, period, recipe_of)
        _print(study(passes), as_json)
        name_damage(history.damage)


def _print(result: Study, as_json: bool) -> None:
    if as_json:
        print_json(_fields(result))
    else:
        for line in _lines(result):
            click.echo(printable(line))


def _fields(result: Study) -> dict[str, object]:
    return {
        "tires": len(result.verdicts),
        "passes": result.passes,
        "grades": [
            {
                **grade.characteristic._asdict(),
                **vars(grade.spread),
                "share_of_tolerance": grade.share_of_tolerance,
                "ndc": grade.spread.distinct_categories,
                "rating": grade.rating,
            }
            for grade in result.grades
        ],
        "agreement": result.agreeing / len(result.verdicts),
        "agreement_limits": result.agreement_limits,
        "kappa": result.kappa,
        "disagreeing": result.disagreeing,
        "simulated": result.simulated,
        "notes": result.notes,
    }


def _lines(result: Study) -> Iterator[str]:
    tires, kappa, (low, high) = len(result.verdicts), result.kappa, result.agreement_limits
    yield f"Tires: {tires}. Passes: {result.passes}."
    yield ""
    heads = ["", "Tires", "Mean", "Sigma", "Range", "Tolerance", "Used", "ndc", ""]
    rows = [heads, *map(_row, result.grades)]
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *figures, rating in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, figures, widths), rating]).rstrip()
    yield ""
    yield "Used is 6 sigma over the tolerance: acceptable under 10%, marginal up to 30%."
    yield (
        f"Same verdict in every pass: {result.agreeing} of {tires} tires (95% limits {low:.1%} to "
        f"{high:.1%}). Fleiss' kappa: {'undefined' if kappa is None else format(kappa, '.2f')}."
    )
    for tire, verdicts in result.disagreeing.items():
        yield f"  {tire}: {', '.join(verdicts)}"
    yield from result.notes


def _row(grade: Grade) -> list[str]:
    (name, unit, tolerance), spread = grade.characteristic, grade.spread
    share = grade.share_of_tolerance
    return [
        f"{name} ({unit})" if unit else name,
        str(spread.parts),
        f"{spread.mean:.2f}",
        f"{spread.sigma:.3f}",
        f"{spread.widest_range:.3f}",
        f"{tolerance:.2f}",
        "-" if share is None else f"{share:.1%}",
        str(spread.distinct_categories or "-"),
        grade.rating,
    ]
