"""What `train` and `evaluate` share."""

from collections.abc import Sequence
from pathlib import Path

import click

from linesvc.cli import _options
from linesvc.cli._output import note
from linesvc.cli._pictures import at_scale, given_scale, mm_per_px_option
from linesvc.config import load_settings
from linesvc.domain.errors import ConfigError
from linesvc.domain.recipe import Recipe
from linesvc.domain.text import printable
from linesvc.training.closeups.model import Kind
from linesvc.training.datasets import Picture
from linesvc.training.good_tires import show_whole_tires

preset = click.option(
    "--preset",
    type=click.Choice(["default", "paper"], case_sensitive=False),
    help="For close-ups: `paper` is the published recipe; the default is more accurate.",
)
groups = click.option(
    "--groups",
    "groups_file",
    type=_options.PATH,
    help="A CSV file with the columns file and group. Pictures of one group are never split.",
)
mm_per_px = mm_per_px_option(
    "For whole tires: the scale on the sidewall, if it is not the config's."
)


def tell(message: str) -> None:
    """A note that may hold the names of files."""
    note(printable(message))


def load_recipe(
    config_path: Path | None, mm_per_px: float | None, else_mm_per_px: float | None = None
) -> Recipe:
    recipe = load_settings(config_path).recipe
    return at_scale(recipe, given_scale(recipe, mm_per_px) or else_mm_per_px)


def kind_for(pictures: Sequence[Picture], preset: str | None, recipe: Recipe) -> Kind:
    if preset == "paper":
        return Kind.PAPER
    return Kind.WHOLE_TIRE if show_whole_tires(pictures, recipe) else Kind.CLOSE_UP


def prepare_output(path: Path) -> None:
    """Fail now, not after minutes of work."""
    if path.is_dir():
        raise ConfigError(f"{path}: a folder; give the name of the file to write")
    path.parent.mkdir(parents=True, exist_ok=True)
