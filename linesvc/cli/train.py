"""`linesvc train`: a surface model from pictures."""

from pathlib import Path

import click

from linesvc.cli import _options, _surface
from linesvc.cli._output import print_json, progress_bars
from linesvc.cli._surface import tell
from linesvc.domain.confidence import upper_limit
from linesvc.domain.errors import InputError
from linesvc.domain.recipe import Recipe
from linesvc.domain.text import printable
from linesvc.training import datasets as folders
from linesvc.training.datasets import Picture
from linesvc.training.jobs import CloseUps, WholeTires
from linesvc.training.model_file import save_model
from linesvc.training.sidewalls import temporary_shelf
from linesvc.training.threshold import AIMED_FALSE_REJECT_RATE
from linesvc.training.tire_training import require_enough
from linesvc.vision.surface.model import Kind, SurfaceModel

Outcome = tuple[SurfaceModel, dict[str, object], str]
"""A model, and what to say of it to programs and to people."""


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=_options.PATH)
@click.option("--good-frames", type=_options.PATH, help="Whole good tires, 50 or more.")
@click.option("--defective-frames", type=_options.PATH, help="Whole cracked tires, if any.")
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
    out: Path,
    preset: str | None,
    groups_file: Path | None,
    mm_per_px: float | None,
    config_path: Path | None,
    as_json: bool,
) -> None:
    """Train a model that finds cracks.

    For a line, give --good-frames: pictures of whole good tires from its own camera.
    Or give DIR, with good pictures in a subfolder named good, ok or normal, and defective ones in
    any other.
    """
    source = folder or good_frames
    if source is None or (folder and good_frames):
        raise click.UsageError("give either DIR or --good-frames DIR")
    if good_frames and (preset == "paper" or groups_file):
        raise click.UsageError("--preset paper and --groups go with DIR, not with --good-frames")
    if folder and defective_frames:
        raise click.UsageError("--defective-frames goes with --good-frames")
    recipe = _surface.load_recipe(config_path, mm_per_px)
    if folder:
        pictures = folders.sorted_pictures(folder, groups_file, tell)
        kind = _surface.kind_for(pictures, preset, recipe)
    else:
        pictures, kind = _frames(source, defective_frames), Kind.WHOLE_TIRE
    _surface.prepare_output(out)

    name = printable(source.resolve().name)
    if kind is Kind.WHOLE_TIRE:
        model, fields, words = _train_on_whole_tires(pictures, recipe, name)
    else:
        model, fields, words = _train_on_close_ups(pictures, kind, name)
    save_model(model, out)
    origin = model.origin
    if as_json:
        about = {"file": str(out), "id": model.id, "kind": model.kind, **origin.model_dump()}
        print_json({**about, "threshold": model.thresholds.fused, **fields})
    else:
        click.echo(
            f"Wrote {printable(str(out))}: {model.kind} model {model.id}, from {origin.good} good "
            f"and {origin.defective} defective pictures.\n{words}"
        )


def _frames(good: Path, defective: Path | None) -> list[Picture]:
    # Cracked tires kept in a subfolder beside the good ones must not be learned as good.
    if folders.has_classes(good):
        pictures = folders.sorted_pictures(good, None, tell)
    else:
        pictures = folders.pictures_of_one_class(good, defective=False)
    if defective is None:
        return pictures
    cracked = folders.pictures_of_one_class(defective, defective=True)
    taken = {picture.path.resolve() for picture in cracked}
    return [picture for picture in pictures if picture.path.resolve() not in taken] + cracked


def _train_on_whole_tires(pictures: list[Picture], recipe: Recipe, source: str) -> Outcome:
    require_enough(sum(not picture.defective for picture in pictures))
    with temporary_shelf(recipe) as shelf, progress_bars() as progress:
        tires = WholeTires.read(pictures, shelf, progress, tell)
        training = tires.training(progress, source)
    model, scores = training.model, training.good_scores
    threshold = model.thresholds.fused
    for wall in training.unused:
        tell(f"Not used {wall.name}: nothing on it looks like a crack")
    for wall, score in zip(tires.of_class(defective=False), scores, strict=True):
        if score > threshold:
            tell(f"Look at {wall.name}: it scores {score:.2f}, like a cracked tire")
    rejected = int((scores > threshold).sum())
    proven = upper_limit(rejected, len(scores))
    words = (
        f"Scale {recipe.mm_per_px:g} mm per pixel, threshold {threshold:.2f}. Out of fold, the "
        f"good tires scored up to {scores.max():.2f}, and {rejected} were rejected.\n"
        f"The threshold aims at a false reject rate of {AIMED_FALSE_REJECT_RATE:.1%}; "
        f"{len(scores)} tires prove only that it is under {proven:.1%} (95% confidence).\n"
        f"It finds {training.painted_found:.0%} of the painted cracks, which include faint ones."
    )
    if model.origin.simulated:
        words += "\nIt knows simulated frames: the service will not enforce it with a real camera."
    fields = {
        "good_rejected": rejected,
        "false_reject_rate_under": proven,
        "painted_cracks_found": training.painted_found,
    }
    return model, {**fields, "skipped": len(pictures) - len(tires.pictures)}, words


def _train_on_close_ups(pictures: list[Picture], kind: Kind, source: str) -> Outcome:
    if not any(picture.defective for picture in pictures):
        raise InputError("close-ups of defects are needed too, in a subfolder of any other name")
    with progress_bars() as progress:
        close_ups = CloseUps.read(pictures, kind, progress, tell)
        model = close_ups.train(progress, source)
    words = (
        f"HOG: {model.hog.kernel} kernel, weight {model.hog_weight:g}. "
        f"LBP: {model.lbp.kernel} kernel, weight {1 - model.hog_weight:.2g}.\n"
        "It sorts close-ups (`linesvc evaluate`). A line needs one trained with --good-frames."
    )
    skipped = len(pictures) - len(close_ups.pictures)
    return model, {"hog_weight": model.hog_weight, "skipped": skipped}, words
