"""Rewrites the table that ends docs/plc.md from the reasons and the strings under them."""

import ast
import inspect
import itertools
from pathlib import Path

from drivers.plc.layout import REASON_CODES
from linesvc.domain.values import Reason

PAGE = Path(__file__).parents[2] / "docs/plc.md"
HEAD = "| Code | Reason | Meaning |\n"


def meanings():
    (definition,) = ast.parse(inspect.getsource(Reason)).body
    return {
        Reason(member.value.value): below.value.value
        for member, below in itertools.pairwise(definition.body)
        if isinstance(member, ast.Assign) and isinstance(below, ast.Expr)
    }


def with_current_table(page):
    words = meanings()
    rows = (f"| {REASON_CODES[each]} | `{each}` | {words[each]} |\n" for each in Reason)
    return page.partition(HEAD)[0] + HEAD + "| --- " * 3 + "|\n" + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text()))
