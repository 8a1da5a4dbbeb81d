"""`linesvc bench`: how long an inspection takes on this machine."""

import time

import click
import numpy as np
from rich.console import Console
from rich.table import Column, Table

from linesvc.app.bench.timing import WHOLE, Timings, time_inspection
from linesvc.app.demo_model import demo_model_path
from linesvc.cli import _options
from linesvc.cli._output import print_json, progress_bars
from linesvc.training.model_file import load_model


@click.command()
@click.option("--tires", type=click.IntRange(1, 100), default=24, show_default=True)
@click.option(
    "--rounds",
    type=click.IntRange(1, 1000),
    default=10,
    show_default=True,
    help="How often each tire is inspected.",
)
@click.option("--megapixels", type=_options.FiniteRange(1, 20), default=5, show_default=True)
@click.option(
    "--cpu-time",
    is_flag=True,
    help="Count this thread's processor time instead of the wall clock, on a busy machine.",
)
@_options.as_json
def command(tires: int, rounds: int, megapixels: float, cpu_time: bool, as_json: bool) -> None:
    """Time each stage of the inspection on one core, on rendered tires, beside two yardsticks."""
    clock = time.thread_time if cpu_time else time.perf_counter
    with progress_bars() as progress:
        model = load_model(demo_model_path(progress))
        timings = time_inspection(model, tires, rounds, megapixels, clock, progress)
    if as_json:
        _print_lines(timings)
    else:
        _print_table(timings)
        if model.misfit(timings.camera.mm_per_px, camera_simulated=True):
            click.echo(
                "The model is for 5 megapixels: here its time counts, and its scores do not."
            )


def _percentile(times_ms: list[float], percent: int) -> float:
    return round(float(np.percentile(times_ms, percent)), 3)


def _spread(times_ms: list[float]) -> dict[str, float]:
    return {"p50_ms": _percentile(times_ms, 50), "p99_ms": _percentile(times_ms, 99)}


def _print_lines(timings: Timings) -> None:
    for stage, times_ms in timings.stage_ms.items():
        if stage != WHOLE:
            print_json({"stage": stage, **_spread(times_ms)})
    print_json(
        {
            **_spread(timings.stage_ms[WHOLE]),
            "baseline_ms": _percentile(timings.baseline_ms, 50) if timings.baseline_ms else None,
            "demosaic_ms": _percentile(timings.demosaic_ms, 50),
            "inspections": len(timings.stage_ms[WHOLE]),
            "width_px": timings.camera.width_px,
            "height_px": timings.camera.height_px,
        }
    )


def _print_table(timings: Timings) -> None:
    unit_ms = _percentile(timings.demosaic_ms, 50)
    numbers = (Column(title, justify="right") for title in ("p50 ms", "p99 ms", "demosaics"))
    table = Table("", *numbers, box=None)
    yardsticks = {"one demosaic": timings.demosaic_ms, "library baseline": timings.baseline_ms}
    for name, times_ms in (timings.stage_ms | yardsticks).items():
        if times_ms:
            p50_ms, p99_ms = _spread(times_ms).values()
            share = f"{p50_ms / unit_ms:.1f}" if unit_ms else ""
            style = "bold" if name == WHOLE else None
            table.add_row(name, f"{p50_ms:.1f}", f"{p99_ms:.1f}", share, style=style)
    Console().print(table)
    whole_ms, camera = timings.stage_ms[WHOLE], timings.camera
    click.echo(
        f"\n{len(whole_ms)} inspections of rendered {camera.width_px} x {camera.height_px} Bayer "
        f"frames, on one core.\nFound {timings.marks_found} marks ({timings.marks} drawn) and "
        f"{timings.cracked_found} cracked tires ({timings.cracked} drawn)."
    )
    if timings.baseline_ms:
        factor = _percentile(timings.baseline_ms, 50) / _percentile(whole_ms, 50)
        click.echo(f"The baseline takes {factor:.0f} times as long.")
    else:
        click.echo("Install scikit-image to time the library baseline too.")
