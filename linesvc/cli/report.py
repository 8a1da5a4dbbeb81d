from datetime import UTC, datetime
from pathlib import Path

import click

from linesvc.cli import _options
from linesvc.cli._damage import name_damage
from linesvc.cli._output import note, progress_bars
from linesvc.cli._period import period_options
from linesvc.config import Settings
from linesvc.domain.errors import ConfigError
from linesvc.domain.period import Period
from linesvc.files.atomic import replacing
from linesvc.quality.golive import Comparison, compare, compare_reviews
from linesvc.quality.inspector_labels import read_labels
from linesvc.quality.report import render_report
from linesvc.records.history import open_history
from linesvc.records.reviews import Reviews

_PERCENT = _options.FiniteRange(0.001, 50)


@click.command()
@_options.config
@click.option("--out", type=_options.PATH, required=True, help="The HTML file to write.")
@_options.product
@period_options
@click.option(
    "--judgments",
    type=_options.PATH,
    help="Inspectors' judgments as CSV (barcode, verdict, optional level), for a go-live report.",
)
@click.option("--reviewed", is_flag=True, help="Instead: the choices made in `linesvc review`.")
@click.option(
    "--max-misses",
    type=_PERCENT,
    default=1.0,
    show_default=True,
    help="Go-live target: percent of bad tires that may pass.",
)
@click.option(
    "--max-false-rejects",
    type=_PERCENT,
    default=1.0,
    show_default=True,
    help="Go-live target: percent of good tires that may be rejected.",
)
def command(
    settings: Settings,
    out: Path,
    period: Period,
    product: str | None,
    judgments: Path | None,
    reviewed: bool,
    max_misses: float,
    max_false_rejects: float,
) -> None:
    """Write a quality report: of all records, unless a period is given."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise ConfigError(f"--out {out}: the name must end in .html")
    if judgments and reviewed:
        raise ConfigError("give --judgments or --reviewed, not both")
    if product is not None and (judgments or reviewed):
        raise ConfigError("a go-live report is of all products; leave --product out")
    reviews = Reviews(settings.station.data_dir) if reviewed else None
    for trouble in reviews.troubles if reviews else ():
        note(trouble)
    labels = read_labels(judgments) if judgments else []
    targets = max_misses / 100, max_false_rejects / 100
    with open_history(settings.station.data_dir) as history:
        comparison = compare(labels, history, period, targets) if labels else None
        if reviews:
            comparison = compare_reviews(reviews.standing(), history, period, targets)
        with progress_bars() as progress:
            now = datetime.now(UTC)
            page, records = render_report(
                history, period, settings, now, comparison, progress, product
            )
    with replacing(out) as draft:
        draft.write_text(page, encoding="utf-8")
    if comparison:
        _print(comparison)
    click.echo(f"Wrote the report on {records:,} records to {out}")
    name_damage(history.damage)


def _print(comparison: Comparison) -> None:
    for name, rate in (("Misses", comparison.misses), ("False rejects", comparison.false_rejects)):
        low, high = rate.limits
        click.echo(f"{name}: {rate.errors} of {rate.tires} (95% limits {low:.2%} to {high:.2%})")
    kappa = comparison.kappa
    click.echo(f"Kappa: {'undefined' if kappa is None else format(kappa, '.3f')}")
    if levels := comparison.levels:
        click.echo(f"Same level: {comparison.same_levels} of {len(levels)}")
    if comparison.unknown or comparison.uninspected:
        click.echo(
            f"Left out: {len(comparison.unknown)} barcodes with no record in this period, "
            f"{len(comparison.uninspected)} uninspected"
        )
    outcome, sentence = comparison.conclusion
    if outcome == "biased":
        click.echo(f"{sentence} Judge every tire of a period, and name it with --from and --to.")
    else:
        click.echo(f"{comparison.coverage}.\n{sentence}")
