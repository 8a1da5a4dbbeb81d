"""`linesvc train`: a surface model from pictures."""

from dataclasses import dataclass, replace
from pathlib import Path

import click

from linesvc.cli import _options, _surface, _training_report
from linesvc.cli._output import print_json, progress_bars
from linesvc.cli._surface import tell
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.recipe import Recipe
from linesvc.domain.text import printable
from linesvc.files.scratch import scratch_folder
from linesvc.training import datasets
from linesvc.training.closeups.model import CloseUpModel, Kind
from linesvc.training.closeups.relief import as_decal
from linesvc.training.datasets import Picture
from linesvc.training.good_tires import KeptTire
from linesvc.training.jobs import CloseUps, WholeTires
from linesvc.training.model_file import load_model, save_model, unpack_tires
from linesvc.training.molds.clustering import MIN_TIRES
from linesvc.training.molds.learning import evenly
from linesvc.training.synthetic.decal import Decal
from linesvc.training.tire_training import (
    Training,
    add_molds,
    require_enough,
    train_on_tires,
    with_names_kept,
)
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.surface.recognition import MoldLibrary

_MOST_CLOSE_UPS = 600
_KEPT_A_MOLD = 12
_KEPT_AT_LEAST = 60  # In all, so that a model of few molds can be made as well again.


@dataclass(frozen=True)
class _Outcome:
    """A saved model, and what to say of it to programs and to people."""

    model: SurfaceModel | CloseUpModel
    id: str
    fields: dict[str, object]
    lines: list[str]


@dataclass(frozen=True)
class _Base:
    """A model to build on, without the molds that are to go. With `anew`, only its tires count."""

    path: Path
    model: SurfaceModel
    anew: bool

    @classmethod
    def read(cls, path: Path, without: tuple[str, ...], anew: bool) -> "_Base":
        model = load_model(path)
        if model.outdated:
            raise ConfigError(
                f"{path}: a model of an older release keeps no tires; train a new one"
            )
        names = [mold.name for mold in model.library.molds]
        if unknown := [name for name in without if name not in names]:
            raise ConfigError(f"{path}: it has no mold {unknown[0]}, only {', '.join(names)}")
        molds = tuple(mold for mold in model.library.molds if mold.name not in without)
        return cls(path, replace(model, library=MoldLibrary(molds)), anew)

    def tires(self, folder: Path) -> dict[str, list[KeptTire]]:
        kept = unpack_tires(self.path, folder)
        return {mold.name: kept.get(mold.name, []) for mold in self.model.library.molds}


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=_options.PATH)
@click.option(
    "--good-frames",
    type=_options.PATH,
    help=f"Whole good tires, {MIN_TIRES} or more of each mold, unsorted.",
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
@click.option(
    "--again",
    type=_options.PATH,
    metavar="MODEL",
    help="Train anew on the tires that this model keeps, and on --good-frames if given.",
)
@click.option(
    "--without",
    multiple=True,
    metavar="MOLD",
    help="With --again or --add-to: leave this mold of the model out.",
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
    again: Path | None,
    without: tuple[str, ...],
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
    older = add_to or again
    source = folder or good_frames or again
    if source is None or (folder and (good_frames or again)):
        raise click.UsageError("give either DIR, or --good-frames DIR, or --again MODEL")
    if not folder and (preset == "paper" or groups_file):
        raise click.UsageError("--preset paper and --groups go with DIR, not with --good-frames")
    if folder and (defective_frames or close_ups or add_to):
        raise click.UsageError("--defective-frames, --close-ups and --add-to go with --good-frames")
    if add_to and (defective_frames or close_ups or again):
        raise click.UsageError(
            "--add-to learns molds only; use --again to add defects or close-ups"
        )
    if without and not older:
        raise click.UsageError("--without goes with --again or --add-to")
    base = _Base.read(older, without, again is not None) if older else None
    recipe = _surface.load_recipe(
        config_path, mm_per_px, base.model.origin.mm_per_px if base else None
    )
    if base and (misfit := base.model.misfit(recipe.mm_per_px, camera_simulated=True)):
        raise ConfigError(f"{older}: {misfit}")
    if folder:
        pictures = datasets.sorted_pictures(folder, groups_file, tell)
        kind = _surface.kind_for(pictures, preset, recipe)
    else:
        pictures, kind = _frames(good_frames, defective_frames), Kind.WHOLE_TIRE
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


def _frames(good: Path | None, defective: Path | None) -> list[Picture]:
    # Damaged tires kept in a subfolder beside the good ones must not be learned as good.
    if good is None:
        pictures = []
    elif datasets.has_classes(good):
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
    base: _Base | None,
    close_ups: Path | None,
    source: str,
    out: Path,
) -> _Outcome:
    if base is None:
        require_enough(sum(not picture.defective for picture in pictures))
    decals = _read_close_ups(close_ups) if close_ups else []
    with scratch_folder() as scratch, progress_bars() as progress:
        kept = base.tires(scratch) if base else {}
        tires = WholeTires(recipe, [], [])
        if pictures:
            tires = WholeTires.read(pictures, recipe, scratch, progress, tell)
        good = tires.of_class(defective=False)
        if base and not base.anew:
            training = add_molds(base.model, good, recipe, progress)
        else:
            good = [*(tire for own in kept.values() for tire in own), *good]
            training = train_on_tires(good, recipe, progress, tires.of_class(True), decals, source)
            training = with_names_kept(training, kept)
        most = max(_KEPT_A_MOLD, _KEPT_AT_LEAST // max(len(training.model.library.molds), 1))
        kept |= {mold.name: evenly(own, most) for mold, own in training.learned.items()}
        model_id = save_model(training.model, out, kept)
    _name_odd_tires(training)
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
        tell(f"Look at {tire.name}: it scores {score:.2f}, like a damaged tire, and is not kept")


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
