import time
from pathlib import Path

import click

from linesvc.app.demo_model import demo_model_path
from linesvc.cli import _options, _simulation
from linesvc.cli._output import progress_bars
from linesvc.cli._signals import stop_requested
from linesvc.domain.errors import ConfigError
from linesvc.domain.expectation import Expectation, ExpectedMark
from linesvc.domain.recipe import Shape
from sim.belt import BeltTire
from sim.faults import SimFault
from sim.folder import SimFolder
from sim.line import Line, Pace
from sim.pool import PoolTire, folder_pool, render_pool

_SHAPES = click.Choice([shape.value for shape in Shape if shape is not Shape.UNKNOWN], False)


@click.command("sim")
@click.option("--data-dir", type=_options.PATH, default="linesvc-sim", show_default=True)
@_simulation.seed
@click.option("--interval-ms", type=_simulation.INTERVAL_MS, default=2000, show_default=True)
@_simulation.camera
@click.option("--pictures", type=_options.PATH, help="Play this folder instead of rendered tires.")
@click.option(
    "--expect",
    type=(str, _SHAPES),
    multiple=True,
    metavar="COLOR SHAPE",
    help="A mark that the MES expects on every one of --pictures. Repeat it for each mark.",
)
def command(
    data_dir: Path,
    seed: int,
    interval_ms: float,
    camera: str | None,
    pictures: Path | None,
    expect: tuple[tuple[str, str], ...],
) -> None:
    """Run the simulated devices alone, and write a config that points at them."""
    if expect and not pictures:
        raise ConfigError("--expect goes with --pictures; rendered tires bring their own marks")
    if pictures and not expect:
        click.echo("Without --expect, the MES expects no marks: a tire with one is rejected.")
    folder, pace = SimFolder(data_dir), Pace(interval_ms)
    with folder.claimed():
        if folder.config_edited and not folder.has_run:
            raise ConfigError(f"{folder.config} is not a simulator's; choose another --data-dir")
        with progress_bars() as progress:
            if pictures:
                marks = tuple(ExpectedMark(color.lower(), Shape(shape)) for color, shape in expect)
                model, pool = None, folder_pool(pictures, Expectation("OWN", marks), progress)
            else:
                model = demo_model_path(progress)
                pool = render_pool(seed, _simulation.POOL_SIZE, progress)
        for fault in folder.switched_on():
            folder.switch(fault, on=False)
        with Line(pool, pace, seed, folder.token(), folder.ports) as line:
            if folder.config_edited:
                click.echo(f"Keeping your edits to {folder.config}.")
            else:
                folder.write_config(line.ports, pace, _simulation.pick_camera(camera), model)
            click.echo(f"The line is running. Start: linesvc run --config {folder.config}")
            click.echo(f"Switch faults with: linesvc fault --data-dir {data_dir}. Ctrl+C stops.")
            _run(line, folder, knows_truth=not pictures)


def _run(line: Line, folder: SimFolder, knows_truth: bool) -> None:
    gone: list[BeltTire[PoolTire]] = []
    line.belt.on_exit = gone.append  # Printed from here, so that a blocked pipe stops no scan.
    line.belt.to_feed = float("inf")
    stopping = stop_requested()
    while not stopping():
        wanted: set[SimFault] = folder.switched_on()
        for fault in sorted(wanted ^ line.faults):
            line.faults ^= {fault}
            click.echo(f"fault {fault} is {'on' if fault in wanted else 'off'}")
        while gone:
            tire = gone.pop(0)
            way = tire.exit.name.lower().replace("_", " ") if tire.exit else ""
            truth = f"(truth: {tire.product.defect or 'good'})" if knows_truth else ""
            click.echo(f"{tire.barcode}  {way:<9} {truth}")
        time.sleep(0.1)
