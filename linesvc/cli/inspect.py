"""`linesvc inspect`: pictures of whole tires."""

from dataclasses import asdict, replace
from pathlib import Path

import click
import cv2
from rich.console import Console
from threadpoolctl import threadpool_limits

from linesvc.cli import _options
from linesvc.cli._marks import describe, mark_fields
from linesvc.cli._output import note, print_json
from linesvc.cli._pictures import OverlayNames, mm_per_px_option, with_folders_opened
from linesvc.config import Settings, load_settings
from linesvc.domain.decision import light_fault
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.findings import Findings
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import Surface, SurfaceMode
from linesvc.domain.text import printable
from linesvc.files.pictures import read_frame, write_frame
from linesvc.training.model_file import load_model
from linesvc.vision.inspector import Inspector
from linesvc.vision.overlay import draw_overlay
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.tire.scale import has_plausible_size


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True, type=_options.PATH)
@click.option("--model", "model_path", type=_options.PATH, help="A surface model, to find cracks.")
@mm_per_px_option("The scale on the sidewall; else the config's, the model's, or a guess.")
@click.option(
    "--overlay",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for pictures that show and explain the findings.",
)
@_options.optional_config
@_options.as_json
def command(
    images: tuple[Path, ...],
    model_path: Path | None,
    mm_per_px: float | None,
    overlay: Path | None,
    config_path: Path | None,
    as_json: bool,
) -> None:
    """Find the tire, its marks and its cracks in pictures, or in folders of them."""
    settings = load_settings(config_path)
    recipe, model, scale_is_given = _set_up(settings, model_path, mm_per_px)
    paths = with_folders_opened(images)
    names = OverlayNames(overlay, "overlay", paths) if overlay else None
    inspector = Inspector(recipe, model, settings.surface, guess_scale=not scale_is_given)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    with Console(stderr=True).status("Starting; the first run compiles for up to a minute"):
        inspector.warm_up()

    unreadable = False
    for path in paths:
        try:
            frame = read_frame(path)
        except InputError as error:
            unreadable = True
            note(f"Error: {printable(str(error))}")
            if as_json:
                print_json({"file": str(path), "error": str(error)})
            continue
        findings = inspector.inspect(frame)
        elapsed_ms = 1000 * sum(inspector.stage_s.values())
        applied = inspector.recipe_for(findings.tire) if findings.tire else recipe
        warnings = _picture_warnings(frame, findings, recipe)
        warnings += _scale_warnings(frame, findings, recipe, applied, model)
        surface = findings.surface
        if surface and not surface.defective and surface.coverage < settings.surface.min_coverage:
            warnings.append(f"only {surface.coverage:.0%} of the sidewall could be checked.")
            findings = replace(findings, surface=None)
        for warning in warnings:
            note(f"{printable(str(path))}: {warning}")
        if as_json:
            fields = _fields(findings, applied, scale_guessed=applied is not recipe)
            print_json({"file": str(path), **fields, "elapsed_ms": round(elapsed_ms, 2)})
        else:
            click.echo(f"{printable(str(path))}: {_describe(findings, applied, elapsed_ms)}")
        if names:
            drawing = draw_overlay(frame.rgb(), findings, applied, model)
            write_frame(names.path_for(path), Frame(drawing, simulated=frame.simulated))
    if unreadable:
        raise click.exceptions.Exit(1)


def _set_up(
    settings: Settings, model_path: Path | None, mm_per_px: float | None
) -> tuple[Recipe, SurfaceModel | None, bool]:
    """The recipe, the model, and whether the user has said what the scale is."""
    if mm_per_px is None and "mm_per_px" in settings.recipe.model_fields_set:
        mm_per_px = settings.recipe.mm_per_px
    if model_path is None and settings.surface.mode is not SurfaceMode.OFF:
        model_path = settings.surface.model
    model = load_model(model_path) if model_path else None
    scale = mm_per_px or (model and model.origin.mm_per_px) or settings.recipe.mm_per_px
    if model and (misfit := model.misfit(scale, camera_simulated=True)):
        raise ConfigError(f"{model_path}: {misfit}")
    return settings.recipe.model_copy(update={"mm_per_px": scale}), model, mm_per_px is not None


def _picture_warnings(frame: Frame, findings: Findings, recipe: Recipe) -> list[str]:
    warnings = []
    if error := light_fault(findings.light, recipe.light, findings.tire is not None):
        warnings.append(f"{error}. A station would leave this tire uninspected.")
    sample = frame.pixels[::8, ::8]
    if frame.pixel_format == "RGB8" and (sample == sample[..., :1]).all():
        warnings.append(
            "the picture is gray, so colors and grades are wrong for any ink but white."
        )
    return warnings


def _scale_warnings(
    frame: Frame, findings: Findings, recipe: Recipe, applied: Recipe, model: SurfaceModel | None
) -> list[str]:
    tire = findings.tire
    if tire is None:
        return []
    size = (
        f"at {recipe.mm_per_px:g} mm per pixel the tire would be {tire.diameter_mm:.0f} mm across"
    )
    if applied is not recipe:
        return [
            f"{size}, so a scale of {applied.mm_per_px:.3g} is guessed from the tire. The size of "
            f"marks is held to {applied.stamps.tolerance:.0%} only"
            f"{', and the surface is not checked' if model else ''}. Give --mm-per-px."
        ]
    warnings = [] if has_plausible_size(tire, recipe) else [f"{size}. Is that scale right?"]
    if model and model.origin.simulated and not frame.simulated:
        warnings.append("the model knows simulated tires only; do not rely on its surface score.")
    return warnings


def _fields(findings: Findings, recipe: Recipe, scale_guessed: bool) -> dict[str, object]:
    surface = findings.surface
    return {
        "tire_found": findings.tire is not None,
        "marks": [
            mark_fields(mark, recipe) | {"bearing_deg": round(mark.bearing_deg, 1)}
            for mark in findings.marks
        ],
        "surface": surface and {"defective": surface.defective, **asdict(surface)},
        "tire": findings.tire and asdict(findings.tire),
        "scale_guessed": scale_guessed,
        "light": asdict(findings.light),
    }


def _describe(findings: Findings, recipe: Recipe, elapsed_ms: float) -> str:
    tire = findings.tire
    if tire is None:
        return "no tire found"
    across_mm = 2 * tire.outer.semi_major_px * tire.mm_per_px
    clipped = ", cut off by the edge of the picture" if tire.clipped else ""
    marks = [f"at ({m.x:.0f}, {m.y:.0f}) {describe(m, recipe)}" for m in findings.marks]
    heading = f"tire {across_mm:.0f} mm across{clipped} ({elapsed_ms:.0f} ms)"
    return "\n  ".join([heading, *(marks or ["no marks"]), _describe_surface(findings.surface)])


def _describe_surface(surface: Surface | None) -> str:
    if surface is None:
        return "surface not checked"
    places = [f"({r.x + r.width // 2}, {r.y + r.height // 2})" for r in surface.regions]
    outcome = f"DEFECTIVE at {', '.join(places)}" if surface.defective else "ok"
    return (
        f"surface {outcome}, score {surface.score:.2f} (limit {surface.threshold:.2f}), "
        f"{surface.coverage:.0%} checked"
    )
