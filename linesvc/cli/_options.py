"""Options that several commands share."""

import math
from pathlib import Path
from typing import Any

import click

from linesvc.cli._output import note
from linesvc.domain.expectation import StatedSize, TireSize
from linesvc.domain.recipe import Recipe
from linesvc.domain.text import printable


class FiniteRange(click.FloatRange):
    """Also refuses "nan", which is neither under nor over any bound."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a usable number.", param, ctx)
        return number


class Size(click.ParamType[TireSize]):
    """A tire's size as its sidewall has it."""

    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return TireSize(**StatedSize.model_validate(value).model_dump())
        except ValueError:
            self.fail(f"{printable(value)} is not a size such as 205/55R16.", param, ctx)


PATH = click.Path(path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
config = click.option("--config", "config_path", type=PATH, required=True, help="The config file.")
optional_config = click.option(
    "--config", "config_path", type=PATH, help="A config or recipe file; else the default recipe."
)
product = click.option("--product", metavar="CODE", help="The product, as the MES names it.")


def product_recipe(recipe: Recipe, code: str | None) -> Recipe:
    """The recipe that `--product` selects. As on the line, any other code gets the line's own."""
    if code is not None and code not in recipe.products:
        note(f"Note: the recipe has no product '{printable(code)}', so the line's own keys apply.")
    return recipe.for_product(code or "")
