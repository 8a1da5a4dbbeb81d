"""Finds a product's code that a spreadsheet or a database has respelled on its way here.

Such a code matches no table of the recipe, so the line's own limits would apply in silence.
"""

import re
import unicodedata
from decimal import ROUND_DOWN, Context, Decimal
from functools import lru_cache

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.recipe import Recipe

_NUMBER = re.compile(r"[0-9]+([.,][0-9]+)?(e[+-]?[0-9]{1,3})?")
_SPREADSHEET = Context(prec=15, rounding=ROUND_DOWN)  # Excel turns all later digits to 0.


def misspelling(code: str, recipe: Recipe) -> FaultError | None:
    """The fault, if the code has no table in the recipe but is like one that has."""
    if not recipe.products or code in recipe.products:
        return None
    if (meant := _by_gist(tuple(recipe.products)).get(_gist(code))) is None:
        return None
    # Escaped, or a no-break space would look like any other.
    return FaultError(faults.PRODUCT_MISSPELLED, f"{code!a}, where the recipe has {meant!a}")


@lru_cache(maxsize=2)
def _by_gist(codes: tuple[str, ...]) -> dict[str, str]:
    return {_gist(code): code for code in codes}


def _gist(code: str) -> str:
    """What is left without case, spaces, punctuation, leading zeros and a number's format."""
    text = unicodedata.normalize("NFKC", code).casefold().strip()
    if _NUMBER.fullmatch(text):
        text = f"{Decimal(text.replace(',', '.')).normalize(_SPREADSHEET):f}"
    return re.sub(r"[\W_]", "", text).lstrip("0")
