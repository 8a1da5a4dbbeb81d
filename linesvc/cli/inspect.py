"""`linesvc inspect`: pictures of whole tires."""

from dataclasses import asdict
from pathlib import Path

import click
import cv2
from threadpoolctl import threadpool_limits

from linesvc.app.lettering import make_lettering
from linesvc.cli import _options
from linesvc.cli._marks import describe, mark_fields
from linesvc.cli._output import note, print_json
from linesvc.cli._pictures import (
    OverlayNames,
    at_scale,
    given_scale,
    mm_per_px_option,
    readable_frames,
    with_folders_opened,
)
from linesvc.config import Settings, load_settings
from linesvc.domain.decision import focus_fault, lamp_fault, light_fault
from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Findings
from linesvc.domain.frame import Frame
from linesvc.domain.lettering import IN_ENGLISH
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import Surface, SurfaceMode, SurfaceState
from linesvc.domain.surface_wording import describe_measures, describe_region, describe_surface
from linesvc.domain.text import printable
from linesvc.domain.tire_size import may_be_its_height
from linesvc.files.pictures import write_frame
from linesvc.training.model_file import load_model
from linesvc.vision.inspector import Inspector
from linesvc.vision.overlay import draw_overlay
from linesvc.vision.surface.model import HOW_TO_TRAIN, SurfaceModel
from linesvc.vision.tire.scale import has_plausible_size


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True, type=_options.PATH)
@click.option("--model", "model_path", type=_options.PATH, help="A surface model, to find damage.")
@mm_per_px_option("The scale on the sidewall; else the config's, the model's, or a guess.")
@click.option(
    "--overlay",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for pictures that show and explain the findings.",
)
@click.option("--size", type=_options.Size(), help="What the MES would say, such as 315/35R20.")
@_options.product
@_options.optional_config
@_options.as_json
def command(
    images: tuple[Path, ...],
    model_path: Path | None,
    mm_per_px: float | None,
    overlay: Path | None,
    size: TireSize | None,
    product: str | None,
    config_path: Path | None,
    as_json: bool,
) -> None:
    """Find the tire, its marks and its damage in pictures, or in folders of them."""
    settings = load_settings(config_path)
    settings = settings.model_copy(
        update={"recipe": _options.product_recipe(settings.recipe, product)}
    )
    recipe, model, scale_is_given = _set_up(settings, model_path, mm_per_px)
    paths = with_folders_opened(images)
    names = OverlayNames(overlay, "overlay", paths) if overlay else None
    lettering = make_lettering(settings.station, note) if overlay else IN_ENGLISH
    inspector = Inspector(recipe, model, settings.surface, guess_scale=not scale_is_given)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    inspector.warm_up()

    for path, frame in readable_frames(paths, as_json):
        findings = inspector.inspect(frame, size or frame.stated_size)
        elapsed_ms = 1000 * sum(inspector.stage_s.values())
        applied = inspector.recipe_for(findings.tire) if findings.tire else recipe
        warnings = _picture_warnings(frame, findings, recipe)
        for warning in warnings + _scale_warnings(frame, findings, recipe, applied, model):
            note(f"{printable(str(path))}: {warning}")
        if as_json:
            fields = _fields(findings, applied, scale_guessed=applied is not recipe)
            print_json({"file": str(path), **fields, "elapsed_ms": round(elapsed_ms, 2)})
        else:
            click.echo(f"{printable(str(path))}: {_describe(findings, applied, elapsed_ms)}")
        if names and (developed := inspector.developed):
            drawing = draw_overlay(
                developed.rgb, findings, applied, inspector.examination, lettering
            )
            write_frame(names.path_for(path), Frame(drawing, simulated=frame.simulated))


def _set_up(
    settings: Settings, model_path: Path | None, mm_per_px: float | None
) -> tuple[Recipe, SurfaceModel | None, bool]:
    """The recipe, the model, and whether the user has said what the scale is."""
    if model_path is None and settings.surface.mode is not SurfaceMode.OFF:
        model_path = settings.surface.model
    model = load_model(model_path) if model_path else None
    given = given_scale(settings.recipe, mm_per_px)
    return (
        at_scale(settings.recipe, given or (model.origin.mm_per_px if model else None)),
        model,
        bool(given),
    )


def _picture_warnings(frame: Frame, findings: Findings, recipe: Recipe) -> list[str]:
    warnings = []
    tire = findings.tire
    error = lamp_fault(findings.shots) or light_fault(
        findings.light, recipe.light, tire is not None
    )
    if error := error or (focus_fault(tire) if tire else None):
        warnings.append(f"{error}. A station would leave this tire uninspected.")
    if tire and any(may_be_its_height(mark, tire, recipe) for mark in findings.marks):
        warnings.append(
            "a mark's size depends on the tire's width, which is not known. Give --size, and "
            "teach with --camera-height-mm. A station would leave this tire uninspected."
        )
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
    warnings = []
    if applied is not recipe:
        warnings.append(
            f"{size}, so a scale of {applied.mm_per_px:.3g} is guessed from the tire. The size of "
            f"marks is held to {applied.stamps.tolerance:.0%} only. Give --mm-per-px."
        )
    elif not has_plausible_size(tire, recipe):
        warnings.append(f"{size}. Is that scale right?")
    if model and (
        misfit := model.misfit(applied.mm_per_px, camera_simulated=True, shots=len(frame.shots))
    ):
        warnings.append(f"the model may find a defect here, but cannot rule one out: {misfit}.")
    if model and model.outdated:
        warnings.append(
            f"the model is from an older release, and cannot rule a defect out: {HOW_TO_TRAIN}."
        )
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
        "other_ink": [asdict(ink) for ink in findings.other_ink],
        "unread_ink": findings.unread_ink,
        "surface": surface and _surface_fields(surface),
        "tire": findings.tire and asdict(findings.tire),
        "scale_guessed": scale_guessed,
        "light": asdict(findings.light),
        "shots": [asdict(shot) for shot in findings.shots],
    }


def _describe(findings: Findings, recipe: Recipe, elapsed_ms: float) -> str:
    tire = findings.tire
    if tire is None:
        return "no tire found"
    across_mm = 2 * tire.outer.semi_major_px * tire.mm_per_px
    clipped = ", cut off by the edge of the picture" if tire.clipped else ""
    marks = [f"at ({m.x:.0f}, {m.y:.0f}) {describe(m, recipe)}" for m in findings.marks]
    others = [
        f"at ({ink.x:.0f}, {ink.y:.0f}) other ink: {ink.color}, {ink.size_mm:.0f} mm"
        for ink in findings.other_ink
        if not ink.usual
    ]
    heading = f"tire {across_mm:.0f} mm across{clipped} ({elapsed_ms:.0f} ms)"
    return "\n  ".join(
        [heading, *(marks or ["no marks"]), *others, *_describe_surface(findings.surface)]
    )


def _surface_fields(surface: Surface) -> dict[str, object]:
    regions = [asdict(region) | {"clock": region.clock} for region in surface.regions]
    verdicts = {"ok": surface.state is SurfaceState.OK, "defective": surface.defective}
    return verdicts | asdict(surface) | {"regions": regions}


def _describe_surface(surface: Surface | None) -> list[str]:
    if surface is None:
        return [describe_surface(None)]
    regions = (
        f"at ({each.x + each.width // 2}, {each.y + each.height // 2}) {describe_region(each)}"
        for each in surface.regions
    )
    return [f"surface {surface.state}: {describe_measures(surface)}", *regions]
