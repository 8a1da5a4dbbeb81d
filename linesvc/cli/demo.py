from dataclasses import asdict
from pathlib import Path

import click
from rich.console import Console
from rich.table import Table

from linesvc.app.demo_blister import missed_blister
from linesvc.app.demo_model import demo_model_path
from linesvc.cli import _options, _simulation
from linesvc.cli._output import note, print_json, progress_bars
from linesvc.cli._signals import stop_requested
from linesvc.domain.errors import ConfigError, InputError
from sim.bursts import length_s
from sim.camera.server import TRANSFER_S
from sim.demo import running_demo
from sim.folder import SimFolder
from sim.lights import LIGHTS
from sim.line import Equipment, Pace
from sim.plc.wirings import Wiring
from sim.pool import render_pool
from sim.products import PRODUCTS
from sim.score import Score

_CAMERA_WORDS = {
    "genicam": "Camera: genicam, the production driver on a simulated GenTL producer.",
    "direct": "Camera: direct, the simulator's own driver, which needs no C compiler.",
}


@click.command("demo")
@click.option("--tires", type=click.IntRange(1, 100_000), default=60, show_default=True)
@_simulation.seed
@click.option(
    "--interval-ms",
    type=_simulation.INTERVAL_MS,
    help="Default: 400; 800 for a handshake; 1000 for a burst.",
)
@click.option("--faults", is_flag=True, help="Inject a seeded mix of faults.")
@click.option("--data-dir", type=_options.PATH, default="linesvc-demo", show_default=True)
@_simulation.camera
@_simulation.wiring
@_simulation.lights
@click.option("--keep-running", is_flag=True, help="Feed tires until Ctrl+C, then score.")
@_options.as_json
def command(
    tires: int,
    seed: int,
    interval_ms: float | None,
    faults: bool,
    data_dir: Path,
    camera: str | None,
    wiring: Wiring,
    lights: int,
    keep_running: bool,
    as_json: bool,
) -> None:
    """Run the service against a simulated line, and score it."""
    # A handshake ends with one tire before it can begin with the next.
    usual_ms = 1000 if lights > 1 else 800 if wiring.wires else 400
    folder, pace = SimFolder(data_dir), _simulation.pace(interval_ms or usual_ms, lights)
    equipment = Equipment(
        light=LIGHTS["armed" if lights > 1 else "standard"], wiring=wiring, lights=lights
    )
    if folder.config_edited:
        raise ConfigError(f"{folder.config} would be overwritten; choose another --data-dir")
    echo = note if as_json else click.echo
    with folder.claimed():
        camera = _simulation.pick_camera(camera)
        with progress_bars() as progress:
            model = demo_model_path(progress, lights)
            blister = missed_blister(seed, lights, progress) if lights > 1 else None
            pool = [blister.tire] if blister else []
            count = min(tires, _simulation.pool_size(lights)) - len(pool)
            pool += render_pool(seed, count, progress, tuple(PRODUCTS), lights)
        echo(_CAMERA_WORDS[camera])
        stopping = stop_requested()
        with running_demo(
            folder, pool, model, pace, seed, camera, echo, stopping, equipment
        ) as demo:
            demo.feed(float("inf") if keep_running else tires)
            if faults:
                demo.inject_faults(seed, lambda name: echo(f"-------- simulator: {name}"))
            score = demo.finish()
            shown = blister and blister.on_the_line(demo.tires, demo.records())
    barcodes = [tire.id.barcode for tire in demo.tires if tire.id.barcode][:10]
    if as_json:
        details = {
            "faults_injected": demo.faults_injected,
            "camera": camera,
            "barcodes": barcodes,
            "delay_ms": pace.delay_ms,
            "transfer_ms": TRANSFER_S * 1000,
            "lights": lights,
            "blister": shown and asdict(shown),
        }
        print_json(asdict(score) | details)
    else:
        Console().print(_table(score, demo.faults_injected, pace, lights))
        if shown:
            click.echo(f"Tire {shown.barcode} has a blister.")
            click.echo(f"  Under {lights} lights it was {shown.route}: {shown.summary}")
            click.echo(f"  A picture of it under one light gives: {shown.under_one_light}")
        for barcode in [shown.barcode] if shown else barcodes[:1]:
            click.echo(f"Next, try: linesvc trace {barcode} --config {folder.config}")
    if score.broken_promises:
        raise InputError(f"a promise broke: {', '.join(score.broken_promises)}")


def _table(score: Score, faults_injected: int, pace: Pace, lights: int) -> Table:
    table = Table("The simulator's score", "", box=None, padding=(0, 2, 0, 0))
    latency = score.latency_ms
    waited_ms = pace.delay_ms + 1000 * (length_s(lights) + TRANSFER_S)
    for name, value in (
        ("Tires", f"{score.tires}, {score.good} of them good"),
        ("Released", score.released),
        ("Diverted", score.diverted - score.bypassed),
        ("Let through by the bypass key", score.bypassed),
        ("Uninspected", score.uninspected),
        ("Faults injected", faults_injected),
        ("Wrongly released", score.wrongly_released),
        ("Good tires rejected", score.wrongly_diverted),
        ("Released without a record", score.released_without_record),
        ("Missing at the MES", score.mes_missing),
        ("Beam to PLC, p50 and p99", f"{latency['p50']} and {latency['p99']} ms"),
        ("  of which delay and transfer", f"{waited_ms:.0f} ms"),
    ):
        table.add_row(name, str(value))
    return table
