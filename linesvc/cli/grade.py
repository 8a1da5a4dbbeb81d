"""`linesvc grade`: pictures of one mark each."""

from pathlib import Path

import click

from linesvc.app.lettering import make_lettering
from linesvc.cli import _options
from linesvc.cli._marks import describe, mark_fields
from linesvc.cli._output import note, print_json
from linesvc.cli._pictures import (
    OverlayNames,
    at_scale,
    mm_per_px_option,
    readable_frames,
    with_folders_opened,
)
from linesvc.config import load_settings
from linesvc.domain.frame import Frame
from linesvc.domain.lettering import IN_ENGLISH
from linesvc.domain.recipe import Shape
from linesvc.domain.text import printable
from linesvc.files.pictures import write_frame
from linesvc.vision.marks.panel import captioned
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
@mm_per_px_option("The scale of the pictures; else the recipe's.")
@click.option(
    "--overlay",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for pictures that explain each grade.",
)
@_options.product
@_options.optional_config
@_options.as_json
def command(
    patches: tuple[Path, ...],
    shape: str | None,
    method: str,
    mm_per_px: float | None,
    overlay: Path | None,
    product: str | None,
    config_path: Path | None,
    as_json: bool,
) -> None:
    """Grade pictures that each show one mark, with a little rubber around it.

    A folder stands for the pictures in it.
    """
    settings = load_settings(config_path)
    recipe = at_scale(_options.product_recipe(settings.recipe, product), mm_per_px)
    lettering = make_lettering(settings.station, note) if overlay else IN_ENGLISH
    paths = with_folders_opened(patches)
    overlays = OverlayNames(overlay, "grade", paths) if overlay else None

    for path, frame in readable_frames(paths, as_json):
        graded = grade_patch(frame.rgb(), recipe, Shape(shape) if shape else None, Method(method))
        if as_json:
            print_json({"file": str(path), **mark_fields(graded.mark, recipe)})
        else:
            click.echo(f"{printable(str(path))}: {describe(graded.mark, recipe)}")
        if overlays:
            write_frame(overlays.path_for(path), Frame(captioned(graded.explain(), lettering)))
