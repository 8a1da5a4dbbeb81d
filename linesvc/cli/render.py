"""`linesvc render`: simulated tires to try the other commands on."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import click
import numpy as np

from linesvc.cli import _options, _simulation
from linesvc.cli._output import print_json, progress_bars
from linesvc.domain.errors import ConfigError
from linesvc.domain.text import printable
from linesvc.files.pictures import suffix_for, write_frame
from sim.bursts import render_under
from sim.render.impressions import any_impression
from sim.render.picture import Truth
from sim.render.presets import LINE_MOLDS, any_scene, line_scene
from sim.render.scene import Damage, Scene

_TRUTH_FILE = "truth.jsonl"


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--count", type=click.IntRange(1, 5000), default=8, show_default=True)
@click.option("--seed", type=click.IntRange(0, 10**9), default=0, show_default=True)
@click.option("--worn", is_flag=True, help="Marks of every level, not only intact ones.")
@click.option("--cracked", is_flag=True, help="A crack in each tire.")
@click.option("--damaged", is_flag=True, help="A hole, a cut, a blister or the like in each tire.")
@click.option(
    "--mold",
    type=click.IntRange(0, 10**9),
    help=f"One mold only. The line's own are 0 to {LINE_MOLDS - 1}.",
)
@click.option(
    "--anywhere",
    is_flag=True,
    help="Any camera, scale, light, ground, clutter and wear, instead of the simulator's line.",
)
@_simulation.lights
@_options.as_json
def command(
    folder: Path,
    count: int,
    seed: int,
    worn: bool,
    cracked: bool,
    damaged: bool,
    mold: int | None,
    anywhere: bool,
    lights: int,
    as_json: bool,
) -> None:
    """Write pictures of simulated tires into FOLDER, and the truth about them.

    Without options they are good tires under the default recipe, fit to teach and train from.
    """
    if anywhere and mold is not None:
        raise click.UsageError("--mold does not go with --anywhere, where each tire has its own")
    if anywhere and lights > 1:
        raise click.UsageError("--lights does not go with --anywhere, which has its own light")
    if folder.is_dir() and any(folder.iterdir()):
        raise ConfigError(f"{folder} is not empty; simulated tires get a folder of their own")
    folder.mkdir(parents=True, exist_ok=True)
    # Folders of different kinds never share a tire, so a model can be tested on another folder.
    rng = np.random.default_rng([seed, worn, cracked, damaged])
    lines = []
    with progress_bars() as progress:
        for number in range(1, count + 1):
            drawn = int(rng.integers(2**40))
            scene = any_scene(drawn) if anywhere else line_scene(drawn, mold)
            if damaged:
                scene = replace(scene, damage=[*Damage][(seed + number - 1) % len(Damage)])
            if worn:
                marks = (replace(mark, impression=any_impression(rng)) for mark in scene.marks)
                scene = replace(scene, marks=tuple(marks))
            frame, truth = render_under(lights, replace(scene, cracks=int(cracked)))
            name = f"tire-{number:04}{suffix_for(frame)}"
            write_frame(folder / name, frame.in_color())
            lines.append({"file": name, **_truth_fields(scene, truth)})
            progress("Rendering tires", number, count)
    text = "".join(f"{json.dumps(line)}\n" for line in lines)
    (folder / _TRUTH_FILE).write_text(text, encoding="utf-8")
    if as_json:
        for line in lines:
            print_json(line)
    else:
        first = f"{lines[0]['file']} shows a tire of {lines[0]['tire_mm']:g} mm"
        click.echo(printable(f"Wrote the pictures and {_TRUTH_FILE} to {folder}; {first}."))


def _truth_fields(scene: Scene, truth: Truth) -> dict[str, object]:
    return {
        "simulated": True,
        "mm_per_px": round(truth.tire.mm_per_px, 5),
        "tire_mm": scene.size.outer_diameter_mm,
        "outer": asdict(truth.tire.outer),
        "bore": asdict(truth.tire.bore),
        "marks": [
            {
                "x": round(mark.x, 2),
                "y": round(mark.y, 2),
                "color": mark.impression.color,
                "shape": mark.impression.shape,
                "completeness": round(mark.impression.inked, 1),
            }
            for mark in truth.marks
        ],
        "cracks": [np.round(crack.path_px, 1).tolist() for crack in truth.cracks],
        "mold": scene.mold,
        "damage": truth.damage and asdict(truth.damage),
        "clutter": sorted(scene.clutter),
    }
