"""`linesvc teach`: a recipe from pictures of good tires."""

from pathlib import Path

import click
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from linesvc.cli import _options
from linesvc.cli._output import note, print_json
from linesvc.cli._pictures import with_folders_opened
from linesvc.config import load_settings
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.expectation import TireSize
from linesvc.domain.recipe import Recipe
from linesvc.domain.text import printable
from linesvc.files.pictures import read_frames
from linesvc.files.recipe_file import read_recipe, write_recipe
from linesvc.training.teaching import Example, Lesson, example_of, teach, with_geometry, with_lesson

MAX_PICTURES = 200

_NOT_SEEN = "not seen; kept"


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True, type=_options.PATH)
@click.option("--out", type=_options.PATH, required=True, help="The recipe file to write or edit.")
@click.option(
    "--size", type=_options.Size(), help="The size of the tires shown, such as 205/55R16."
)
@click.option(
    "--camera-height-mm",
    type=_options.FiniteRange(500, 10_000),
    help="From the lens to the belt. With --size, the station then knows the scale at any width.",
)
@click.option(
    "--tire-mm",
    type=_options.FiniteRange(200, 2000),
    help="The outer diameter of the tire in the first picture, as measured; else that of --size.",
)
@click.option("--product", metavar="CODE", help="Teach only this product's inks and stamps.")
@click.option("--unmarked", is_flag=True, help="These tires carry no marks: teach scale and light.")
@_options.optional_config
@_options.as_json
def command(
    images: tuple[Path, ...],
    out: Path,
    size: TireSize | None,
    camera_height_mm: float | None,
    tire_mm: float | None,
    product: str | None,
    unmarked: bool,
    config_path: Path | None,
    as_json: bool,
) -> None:
    """Measure scale, inks, stamp sizes and light on a few good tires, and write a recipe."""
    whole = read_recipe(out, load_settings(config_path).recipe)
    base = whole.for_product(product or "")
    if size:
        tire_mm = tire_mm or size.outer_diameter_mm
        base = with_geometry(base, size, camera_height_mm)
    elif camera_height_mm or (tire_mm and base.camera_height_mm):
        raise ConfigError("the scale depends on the width of the tires shown, so give --size too")
    paths = with_folders_opened(images)
    if len(paths) > MAX_PICTURES:
        raise ConfigError(f"{len(paths)} pictures; teach takes at most {MAX_PICTURES}")
    examples = _read_examples(paths)
    if tire_mm is not None and examples[0].path != paths[0]:
        raise InputError(f"the scale is measured in {paths[0]}, which cannot be used")
    lesson = teach(examples, base, tire_mm, unmarked)
    comments = [f"Taught from {len(examples)} pictures.", f"The scale is {lesson.scale_basis}."]
    recipe = with_lesson(whole, lesson, product)
    backup = write_recipe(out, recipe, comments if product is None else [])

    warnings = [*lesson.line_warnings * (product is None), *lesson.warnings]
    if tire_mm is None and product is None:
        warnings.append(
            f"The scale is {lesson.scale_basis}. Grades do not depend on that, but sizes in "
            "millimeters do: give --size or --tire-mm before the station runs."
        )
    if as_json:
        fields = recipe.model_dump()
        print_json(
            {"file": str(out), "pictures": len(examples), "recipe": fields, "warnings": warnings}
        )
    else:
        Console(markup=False, highlight=False).print(_table(lesson, base, examples, product))
        if tire_mm is not None and product is None:
            click.echo(printable(comments[-1]))
        kept = f", and kept the earlier recipe as {backup}" if backup else ""
        use = "Use it as --config, or as station.recipe_file"
        click.echo(printable(f"Wrote {out}{kept}. {use}; 'linesvc apply' hands it to a station."))
    for warning in warnings:
        note(f"Note: {printable(warning)}")
    if len(examples) < len(paths):
        raise click.exceptions.Exit(1)


def _read_examples(paths: list[Path]) -> list[Example]:
    def complain(error: InputError) -> None:
        note(f"Error: {printable(str(error))}")

    examples = []
    for path, frame in read_frames(paths, complain):
        try:
            examples.append(example_of(path, frame))
        except InputError as error:
            complain(error)
    if not examples:
        raise InputError("no picture shows a whole tire, so no recipe was written")
    return examples


def _table(lesson: Lesson, base: Recipe, examples: list[Example], product: str | None) -> Table:
    recipe = lesson.recipe
    table = Table(
        Column("Setting", no_wrap=True), "Was", "Now", "From", box=None, padding=(0, 1, 0, 0)
    )
    basis = lesson.scale_basis.partition(":")[0]
    if product is None:
        table.add_row("mm_per_px", f"{base.mm_per_px:g}", f"{recipe.mm_per_px:g}", basis)
    for name, ink in recipe.inks.items():
        swatch = Text.assemble(("  ", "on rgb({},{},{})".format(*ink)), " ")
        count = len(lesson.inks.get(name, ()))
        source = swatch + (_marks(count) if count else _NOT_SEEN)
        table.add_row(f"inks.{name}", _rgb(base.inks.get(name, ())), _rgb(ink), source)
    for key, now_mm in recipe.stamps.model_dump(exclude={"tolerance"}).items():
        sizes = lesson.sizes_mm.get(key)
        spread = (
            f"{_marks(len(sizes))}, {min(sizes):.2f} to {max(sizes):.2f}" if sizes else _NOT_SEEN
        )
        table.add_row(f"stamps.{key}", f"{getattr(base.stamps, key):g}", f"{now_mm:g}", spread)
    if product is not None:
        return table
    levels = [example.light.background_level for example in examples]
    was, now = (str(each.light.background_level or "") for each in (base, recipe))
    table.add_row("light.background_level", was, now, f"{min(levels):.3f} to {max(levels):.3f}")
    sizes_mm = [example.across_px * recipe.mm_per_px for example in examples]
    was, now = (f"{each.min_tire_mm:g} to {each.max_tire_mm:g}" for each in (base, recipe))
    table.add_row("min, max_tire_mm", was, now, f"{min(sizes_mm):.0f} to {max(sizes_mm):.0f}")
    return table


def _rgb(ink: tuple[int, ...]) -> str:
    return " ".join(map(str, ink))


def _marks(count: int) -> str:
    return "1 mark" if count == 1 else f"{count} marks"
