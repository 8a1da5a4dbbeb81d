"""`linesvc train`: a surface model from pictures."""

from dataclasses import dataclass
from pathlib import Path

import click

from linesvc.cli import _options, _surface, _training_report
from linesvc.cli._output import print_json, progress_bars
from linesvc.cli._surface import tell
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.recipe import Recipe
from linesvc.domain.text import printable
from linesvc.training import datasets
from linesvc.training.closeups.model import CloseUpModel, Kind
from linesvc.training.closeups.relief import as_decal
from linesvc.training.datasets import Picture
from linesvc.training.jobs import CloseUps, WholeTires
from linesvc.training.model_file import load_model, save_model
from linesvc.training.molds.survey import evenly
from linesvc.training.shelf import temporary_shelf
from linesvc.training.synthetic.decal import Decal
from linesvc.training.tire_training import (
    MIN_GOOD_TIRES,
    Training,
    add_molds,
    require_enough,
    train_on_tires,
)
from linesvc.vision.surface.model import SurfaceModel

_MOST_CLOSE_UPS = 600


@dataclass(frozen=True)
class _Outcome:
    """A saved model, and what to say of it to programs and to people."""

    model: SurfaceModel | CloseUpModel
    id: str
    fields: dict[str, object]
    lines: list[str]


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=_options.PATH)
@click.option(
    "--good-frames",
    type=_options.PATH,
    help=f"Whole good tires of any molds, {MIN_GOOD_TIRES} or more.",
)
@click.option("--defective-frames", type=_options.PATH, help="Whole damaged tires, if any.")
@click.option(
    "--close-ups",
    type=_options.PATH,
    help="Close-ups of the plant's rubber, sorted as in DIR, if any.",
)
@click.option(
    "--add-to",
    type=_options.PATH,
    metavar="MODEL",
    help="Add the molds of --good-frames to this model.",
)
@click.option("--out", type=_options.PATH, required=True, help="The model file to write.")
@_surface.preset
@_surface.groups
@_surface.mm_per_px
@_options.optional_config
@_options.as_json
def command(
    folder: Path | None,
    good_frames: Path | None,
    defective_frames: Path | None,
    close_ups: Path | None,
    add_to: Path | None,
    out: Path,
    preset: str | None,
    groups_file: Path | None,
    mm_per_px: float | None,
    config_path: Path | None,
    as_json: bool,
) -> None:
    """Learn what a sound sidewall looks like.

    For a line, give --good-frames: pictures of whole good tires from its own camera.
    Or give DIR, with good pictures in a subfolder named good, ok or normal, and defective ones in
    any other.
    """
    source = folder or good_frames
    if source is None or (folder and good_frames):
        raise click.UsageError("give either DIR or --good-frames DIR")
    if good_frames and (preset == "paper" or groups_file):
        raise click.UsageError("--preset paper and --groups go with DIR, not with --good-frames")
    if folder and (defective_frames or close_ups or add_to):
        raise click.UsageError("--defective-frames, --close-ups and --add-to go with --good-frames")
    if add_to and (defective_frames or close_ups):
        raise click.UsageError("--add-to learns molds only; train anew to add defects or close-ups")
    base = load_model(add_to) if add_to else None
    recipe = _surface.load_recipe(config_path, mm_per_px, base.origin.mm_per_px if base else None)
    if base and base.finds_only_cracks:
        raise ConfigError(f"{add_to}: a model of release 0.1.0 holds no molds; train a new one")
    if base and (misfit := base.misfit(recipe.mm_per_px, camera_simulated=True)):
        raise ConfigError(f"{add_to}: {misfit}")
    if folder:
        pictures = datasets.sorted_pictures(folder, groups_file, tell)
        kind = _surface.kind_for(pictures, preset, recipe)
    else:
        pictures, kind = _frames(source, defective_frames), Kind.WHOLE_TIRE
    _surface.prepare_output(out)

    name = printable(source.resolve().name)
    if kind is Kind.WHOLE_TIRE:
        outcome = _from_whole_tires(pictures, recipe, base, close_ups, name, out)
    else:
        outcome = _from_close_ups(pictures, kind, name, out)
    origin = outcome.model.origin
    if as_json:
        about = {"file": str(out), "id": outcome.id, "kind": kind, **origin.model_dump()}
        print_json(about | outcome.fields)
    else:
        counts = f"{origin.good} good and {origin.defective} defective pictures"
        for line in (f"Wrote {out}: {kind} model {outcome.id}, from {counts}.", *outcome.lines):
            click.echo(printable(line))


def _frames(good: Path, defective: Path | None) -> list[Picture]:
    # Damaged tires kept in a subfolder beside the good ones must not be learned as good.
    if datasets.has_classes(good):
        pictures = datasets.sorted_pictures(good, None, tell)
    else:
        pictures = datasets.pictures_of_one_class(good, False, tell)
    if defective is None:
        return pictures
    damaged = datasets.pictures_of_one_class(defective, True, tell)
    taken = {picture.path.resolve() for picture in damaged}
    return [picture for picture in pictures if picture.path.resolve() not in taken] + damaged


def _from_whole_tires(
    pictures: list[Picture],
    recipe: Recipe,
    base: SurfaceModel | None,
    close_ups: Path | None,
    source: str,
    out: Path,
) -> _Outcome:
    if base is None:
        require_enough(sum(not picture.defective for picture in pictures))
    decals = _read_close_ups(close_ups) if close_ups else []
    with temporary_shelf(recipe) as shelf, progress_bars() as progress:
        tires = WholeTires.read(pictures, shelf, progress, tell)
        good = tires.of_class(defective=False)
        if base:
            training = add_molds(base, shelf, good, progress)
        else:
            training = train_on_tires(shelf, good, progress, tires.of_class(True), decals, source)
    _name_odd_tires(training)
    model_id = save_model(training.model, out)
    folder = _training_report.write_mold_pictures(training, out)
    fields = _training_report.as_fields(training, folder)
    fields["skipped"] = len(pictures) - len(tires.pictures)
    return _Outcome(training.model, model_id, fields, _training_report.as_lines(training, folder))


def _read_close_ups(folder: Path) -> list[Decal]:
    pictures = evenly(datasets.sorted_pictures(folder, None, tell), _MOST_CLOSE_UPS)
    with progress_bars() as progress:
        frames = datasets.read_each(pictures, lambda _, frame: frame.rgb(), progress, tell)
        return [as_decal(rgb, picture.defective) for picture, rgb in frames]


def _name_odd_tires(training: Training) -> None:
    for tire in training.unused:
        tell(f"Not used {tire.name}: nothing on it looks like a defect")
    for tire, score in training.damaged.items():
        tell(f"Look at {tire.name}: it scores {score:.2f}, like a damaged tire, and was left out")


def _from_close_ups(pictures: list[Picture], kind: Kind, source: str, out: Path) -> _Outcome:
    if not any(picture.defective for picture in pictures):
        raise InputError("close-ups of defects are needed too, in a subfolder of any other name")
    with progress_bars() as progress:
        close_ups = CloseUps.read(pictures, kind, progress, tell)
        model = close_ups.train(progress, source)
    svms = model.svms
    fields: dict[str, object] = {
        "threshold": svms.thresholds.fused,
        "hog_weight": svms.hog_weight,
        "skipped": len(pictures) - len(close_ups.pictures),
    }
    lines = [
        f"HOG: {svms.hog.kernel} kernel, weight {svms.hog_weight:g}. "
        f"LBP: {svms.lbp.kernel} kernel, weight {1 - svms.hog_weight:.2g}.",
        "It sorts close-ups (`linesvc evaluate`). A line needs one trained with --good-frames.",
    ]
    return _Outcome(model, save_model(model, out), fields, lines)
