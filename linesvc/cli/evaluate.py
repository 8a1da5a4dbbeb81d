"""`linesvc evaluate`: how well a surface model sorts pictures whose class is known."""

from pathlib import Path

import click

from linesvc.cli import _options, _surface
from linesvc.cli._output import note, print_json, progress_bars
from linesvc.cli._surface import tell
from linesvc.domain.errors import ConfigError
from linesvc.domain.recipe import Recipe
from linesvc.files.scratch import scratch_folder
from linesvc.training.closeups.model import CloseUpModel, Kind
from linesvc.training.datasets import Picture, sorted_pictures
from linesvc.training.evaluation.metrics import Errors, Metrics
from linesvc.training.evaluation.page import write_page
from linesvc.training.good_tires import show_whole_tires
from linesvc.training.jobs import CloseUps, WholeTires, cross_validate
from linesvc.training.model_file import load_any_model
from linesvc.vision.surface.model import HOW_TO_TRAIN, SurfaceModel


@click.command()
@click.argument("folder", metavar="DIR", type=_options.PATH)
@click.option("--model", "model_path", type=_options.PATH, help="The model to score.")
@click.option("--cv", "folds", type=click.IntRange(2, 20), metavar="K", help="Cross-validate.")
@_surface.preset
@_surface.groups
@click.option(
    "--out", type=_options.PATH, help="Write an HTML page with the ROC curve and worst mistakes."
)
@_surface.mm_per_px
@_options.optional_config
@_options.as_json
def command(
    folder: Path,
    model_path: Path | None,
    folds: int | None,
    preset: str | None,
    groups_file: Path | None,
    out: Path | None,
    mm_per_px: float | None,
    config_path: Path | None,
    as_json: bool,
) -> None:
    """Score a surface model, or cross-validate its training.

    DIR has good pictures in a subfolder named good, ok or normal, and defective ones in any
    other. They may be close-ups or whole tires.
    """
    if (model_path is None) == (folds is None):
        raise click.UsageError("give either --model or --cv")
    if model_path and (preset or groups_file):
        raise click.UsageError("--preset and --groups go with --cv; a model is already trained")
    model = load_any_model(model_path) if model_path else None
    recipe = _surface.load_recipe(config_path, mm_per_px, model.origin.mm_per_px if model else None)
    pictures = sorted_pictures(folder, groups_file, tell)
    if model and (misfit := _misfit(model, pictures, recipe)):
        raise ConfigError(f"{model_path}: {misfit}")
    if folds and not groups_file:
        note("Without --groups, pictures that overlap fall into different folds and flatter.")
    if out:
        _surface.prepare_output(out)

    kind = _surface.kind_for(pictures, preset, recipe) if model is None else _kind_of(model)
    with scratch_folder() as scratch, progress_bars() as progress:
        if kind is Kind.WHOLE_TIRE:
            tires = WholeTires.read(pictures, recipe, scratch, progress, tell)
            scored = (
                tires.score(model, progress)
                if isinstance(model, SurfaceModel)
                else cross_validate(tires, folds or 0, progress)
            )
        else:
            close_ups = CloseUps.read(pictures, kind, progress, tell)
            scored = (
                close_ups.score(model)
                if isinstance(model, CloseUpModel)
                else cross_validate(close_ups, folds or 0, progress)
            )
        metrics = Metrics(list(scored))
    method = (
        f"model {model.id}"
        if model
        else f"{folds} folds by {'group' if groups_file else 'picture'}"
    )
    skipped = len(pictures) - len(metrics.scored)
    if as_json:
        print_json({**_fields(metrics), "skipped": skipped, "kind": kind})
    else:
        click.echo(_describe(metrics, skipped))
    if out:
        write_page(out, metrics, f"{folder.resolve().name}: {kind} features, {method}")
        tell(f"Wrote {out}")


def _kind_of(model: SurfaceModel | CloseUpModel) -> Kind:
    return model.kind if isinstance(model, CloseUpModel) else Kind.WHOLE_TIRE


def _misfit(
    model: SurfaceModel | CloseUpModel, pictures: list[Picture], recipe: Recipe
) -> str | None:
    if isinstance(model, SurfaceModel):
        return model.misfit(recipe.mm_per_px, camera_simulated=True)
    if show_whole_tires(pictures, recipe):
        return f"it was trained on close-ups and cannot judge whole tires; {HOW_TO_TRAIN}"
    return None


def _fields(metrics: Metrics) -> dict[str, object]:
    return {
        "n": len(metrics.scored),
        "accuracy": metrics.accuracy,
        "auroc": metrics.auroc,
        "hog_accuracy": metrics.hog_accuracy,
        "lbp_accuracy": metrics.lbp_accuracy,
        "misses": _error_fields(metrics.misses),
        "false_rejects": _error_fields(metrics.false_rejects),
    }


def _error_fields(errors: Errors) -> dict[str, object]:
    rate = errors.count / errors.out_of if errors.out_of else None
    return {"count": errors.count, "out_of": errors.out_of, "rate": rate, "limits": errors.limits}


def _describe(metrics: Metrics, skipped: int) -> str:
    auroc = "needs both classes" if metrics.auroc is None else f"{metrics.auroc:.3f}"
    return (
        f"Pictures        {len(metrics.scored)}{f' ({skipped} more skipped)' if skipped else ''}\n"
        f"Accuracy        {metrics.accuracy:.1%} "
        f"(HOG alone {metrics.hog_accuracy:.1%}, LBP alone {metrics.lbp_accuracy:.1%})\n"
        f"AUROC           {auroc}\n"
        f"Defects missed  {metrics.misses}\n"
        f"False rejects   {metrics.false_rejects}"
    )
