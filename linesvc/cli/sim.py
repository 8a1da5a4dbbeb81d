import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from linesvc.app.demo_model import demo_model_path
from linesvc.cli import _options, _simulation
from linesvc.cli._output import progress_bars
from linesvc.cli._signals import stop_requested
from linesvc.domain.errors import ConfigError
from linesvc.domain.expectation import Expectation
from sim.belt import BeltTire
from sim.camera.models import CAMERAS
from sim.faults import SimFault
from sim.folder import SimFolder
from sim.lights import LIGHTS
from sim.line import Equipment, Line
from sim.plc.cpus import CPUS
from sim.plc.wirings import Wiring
from sim.pool import PoolTire, folder_pool, render_pool

_MODELS: dict[str, Mapping[str, Any]] = {"camera": CAMERAS, "light": LIGHTS, "plc": CPUS}


def _model_option(kind: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    names = list(_MODELS[kind])
    return click.option(
        f"--{kind}-model",
        type=click.Choice(names, case_sensitive=False),
        default=names[0],
        metavar="NAME",
        help=f"Which {kind} to play; see --list-models.",
    )


@click.command("sim")
@click.option("--data-dir", type=_options.PATH, default="linesvc-sim", show_default=True)
@_simulation.seed
@click.option("--interval-ms", type=_simulation.INTERVAL_MS, default=2000, show_default=True)
@_simulation.camera
@_simulation.wiring
@_simulation.lights
@click.option("--pictures", type=_options.PATH, help="Play this folder instead of rendered tires.")
@_simulation.expect
@_model_option("camera")
@_model_option("light")
@_model_option("plc")
@click.option("--list-models", is_flag=True, help="List the devices that it can play.")
def command(
    data_dir: Path,
    seed: int,
    interval_ms: float,
    camera: str | None,
    wiring: Wiring,
    lights: int,
    pictures: Path | None,
    expect: tuple[tuple[str, str], ...],
    camera_model: str,
    light_model: str,
    plc_model: str,
    list_models: bool,
) -> None:
    """Run the simulated devices alone, and write a config that points at them."""
    if list_models:
        for kind, models in _MODELS.items():
            click.echo(f"--{kind}-model")
            for name, each in models.items():
                click.echo(f"  {name:<17} {each.about.rstrip('.')}")
        return
    equipment = Equipment(
        CAMERAS[camera_model], LIGHTS[light_model], CPUS[plc_model], wiring, lights
    )
    if lights > 1 and equipment.light.always_on:
        raise ConfigError("--lights: a light that is always on cannot take turns")
    if expect and not pictures:
        raise ConfigError("--expect goes with --pictures; rendered tires bring their own marks")
    if pictures and not expect:
        click.echo("Without --expect, the MES expects no marks: a tire with one is rejected.")
    folder, pace = SimFolder(data_dir), _simulation.pace(interval_ms, lights)
    with folder.claimed():
        if folder.config_edited and not folder.has_run:
            raise ConfigError(f"{folder.config} is not a simulator's; choose another --data-dir")
        with progress_bars() as progress:
            if pictures:
                marks = _simulation.expected_marks(expect)
                model, pool = (
                    None,
                    folder_pool(pictures, Expectation("OWN", marks), progress, lights),
                )
            else:
                model = demo_model_path(progress, lights)
                pool = render_pool(seed, _simulation.pool_size(lights), progress, lights=lights)
        for fault in folder.switched_on():
            folder.switch(fault, on=False)
        with Line(pool, pace, seed, folder.token(), folder.ports, equipment) as line:
            if folder.config_edited:
                click.echo(f"Keeping your edits to {folder.config}.")
            else:
                face = _simulation.pick_camera(camera)
                folder.write_config(
                    line.ports, pace, face, model, equipment.light, wiring=wiring, lights=lights
                )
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
