"""`linesvc grade`: pictures of one mark each."""

import math
from pathlib import Path

import click

from linesvc.cli import _options
from linesvc.cli._output import note, print_json
from linesvc.config import load_settings
from linesvc.errors import InputError
from linesvc.findings import LEVEL_NAMES, Flaw, Mark
from linesvc.pictures import Frame, read_frame, write_frame
from linesvc.recipe import MAX_MM_PER_PX, MIN_MM_PER_PX, Recipe, Shape
from linesvc.text import printable
from linesvc.vision.marks.grade import MIN_STAMP_PX
from linesvc.vision.marks.patch import Method, grade_patch

_SHAPES = [shape.value for shape in Shape if shape is not Shape.UNKNOWN]


@click.command()
@click.argument("patches", metavar="PATCH...", nargs=-1, required=True, type=_options.PATH)
@click.option(
    "--shape",
    type=click.Choice(_SHAPES, case_sensitive=False),
    help="The stamp's shape; else it is recognized.",
)
@click.option(
    "--method",
    type=click.Choice([method.value for method in Method], case_sensitive=False),
    default=Method.DEFAULT.value,
    help="`paper` is the published method and `otsu` its baseline. Both pass shrunken marks.",
)
@click.option(
    "--mm-per-px",
    type=click.FloatRange(MIN_MM_PER_PX, MAX_MM_PER_PX),
    help="The scale of the pictures; else the recipe's.",
)
@click.option(
    "--overlay",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for pictures that explain each grade.",
)
@_options.optional_config
@_options.as_json
def command(
    patches: tuple[Path, ...],
    shape: str | None,
    method: str,
    mm_per_px: float | None,
    overlay: Path | None,
    config_path: Path | None,
    as_json: bool,
) -> None:
    """Grade pictures that each show one mark, with a little rubber around it."""
    recipe = load_settings(config_path).recipe
    if mm_per_px is not None:
        if math.isnan(mm_per_px):
            raise click.BadParameter("not a number", param_hint="--mm-per-px")
        recipe = recipe.model_copy(update={"mm_per_px": mm_per_px})
    if overlay:
        overlay.mkdir(parents=True, exist_ok=True)

    unreadable = False
    names: set[str] = set()
    for path in patches:
        try:
            rgb = read_frame(path).rgb()
        except InputError as error:
            unreadable = True
            note(f"Error: {printable(str(error))}")
            if as_json:
                print_json({"file": str(path), "error": str(error)})
            continue
        graded = grade_patch(rgb, recipe, Shape(shape) if shape else None, Method(method))
        if as_json:
            print_json({"file": str(path), **_fields(graded.mark, recipe)})
        else:
            click.echo(f"{printable(str(path))}: {_describe(graded.mark, recipe)}")
        if overlay:
            write_frame(overlay / _overlay_name(path, names), Frame(graded.explain()))
    if unreadable:
        raise click.exceptions.Exit(1)


def _overlay_name(path: Path, used: set[str]) -> str:
    """Patches from several folders may share a name, and Windows ignores its case."""
    name, copy = f"{path.stem}.grade.png", 1
    while name.casefold() in used:
        copy += 1
        name = f"{path.stem}.grade-{copy}.png"
    used.add(name.casefold())
    return name


def _fields(mark: Mark, recipe: Recipe) -> dict[str, object]:
    return {
        "color": mark.color,
        "shape": mark.shape,
        "completeness": mark.completeness,
        "level": mark.level,
        "qualified": mark.qualified,
        "flaws": mark.flaws,
        "reason": _reason(mark, recipe) or None,
        "x": round(mark.x, 2),
        "y": round(mark.y, 2),
        "size_mm": round(mark.size_mm, 2),
        "contrast": round(mark.contrast, 3),
        "largest_gap": round(mark.largest_gap, 1),
    }


def _describe(mark: Mark, recipe: Recipe) -> str:
    verdict = "qualified" if mark.qualified else f"NOT qualified: {_reason(mark, recipe)}"
    if Flaw.NO_MARK in mark.flaws:
        return verdict
    name = f"{mark.color} {mark.shape.replace('_', ' ')}"
    if Flaw.TOO_FEW_PIXELS in mark.flaws:
        return f"{name}, {verdict}"
    return (
        f"{name}, {mark.completeness:.1f}%, level {mark.level} ({LEVEL_NAMES[mark.level]}), "
        f"{mark.size_mm:.1f} mm, contrast {mark.contrast:.2f}, "
        f"largest gap {mark.largest_gap:.0f}%, {verdict}"
    )


def _reason(mark: Mark, recipe: Recipe) -> str:
    """Each limit that the mark failed, in words."""
    stamp_mm = recipe.stamps.sizes_mm.get(mark.shape, 0)
    stamp = f"for a stamp of {stamp_mm:g} mm at {recipe.mm_per_px:g} mm per pixel"
    words = {
        Flaw.INCOMPLETE: f"incomplete (needs over {recipe.qualified_above(mark.shape):g}%)",
        Flaw.FADED: f"faded (needs a contrast of {recipe.marks.min_contrast:g})",
        Flaw.TOO_SMALL: f"too small {stamp}",
        Flaw.TOO_LARGE: f"too large {stamp}",
        Flaw.UNRECOGNIZED: "its color or shape is not one of the recipe's",
        Flaw.TOO_FEW_PIXELS: f"too few pixels to grade (every stamp needs {MIN_STAMP_PX:g} across)",
        Flaw.NO_MARK: "no mark found",
    }
    return "; ".join(words[flaw] for flaw in mark.flaws)
