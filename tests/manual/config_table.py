"""Rewrites the tables that end docs/config.md from the config's models."""

from pathlib import Path
from typing import get_args

import tomlkit
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from linesvc.config import StationConfig
from linesvc.config.login import ClientLogin, Login
from linesvc.domain.challenge import ChallengeTire
from linesvc.domain.expectation import StatedExpectation
from linesvc.domain.recipe import Product
from linesvc.domain.section import Section

PAGE = Path(__file__).parents[2] / "docs/config.md"
START = "<!-- python -m tests.manual.config_table writes the rest. -->\n"
HEAD = "Key | Default | Allowed | Meaning\n---|---|---|---\n"
# Tables that users name, and that the models therefore hold in a dict.
NAMED = {"recipe.products": ("CODE", Product), "challenge.tires": ("BARCODE", ChallengeTire)}
LOWER = {"minimum": "", "exclusiveMinimum": ">"}
UPPER = {"maximum": "", "exclusiveMaximum": "<"}


def table_in(field):
    options = (field.annotation, *get_args(field.annotation))
    return next((o for o in options if isinstance(o, type) and issubclass(o, Section)), None)


def default(field):
    if field.is_required():
        return "required"
    value = to_jsonable_python(field.get_default(call_default_factory=True))
    if value in (None, "", [], {}):
        return ""
    if isinstance(value, dict):
        return ", ".join(value)
    if isinstance(value, str):
        return f"`{value}`"
    return tomlkit.item(value).as_string().removesuffix(".0")


def allowed(field):
    """The choices of a key, or the bounds of a number."""
    schema = TypeAdapter(field.rebuild_annotation()).json_schema()
    schema = schema.get("anyOf", [schema])[0]
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    ends = (
        f"{sign}{schema[bound]}".removesuffix(".0")
        for bound, sign in (LOWER | UPPER).items()
        if bound in schema
    )
    return "\N{EN DASH}".join(ends)


def row(name, field):
    assert field.description, f"{name} needs a string under it"
    cells = f"`{name}`", default(field), allowed(field), field.description.removesuffix(".")
    return " ".join(" | ".join(cells).split()) + "\n"


def sections(name, model):
    """Yield the text of one table, then of each table inside it."""
    fields = model.model_fields
    if model is Product:
        keys = ", ".join(f"`{key}`" for key in fields)
        yield f"## `[{name}]`\n\nOverrides the recipe's {keys}.\n"
        return
    login = [key for key in ClientLogin.model_fields if key in fields and issubclass(model, Login)]
    inner, rows = {}, ""
    for key, field in fields.items():
        table = table_in(field)
        if f"{name}.{key}" in NAMED:
            placeholder, table = NAMED[f"{name}.{key}"]
            inner[f"{name}.{key}.{placeholder}"] = table
        elif table and model not in (StatedExpectation, ChallengeTire):
            inner[f"{name}.{key}"] = table
        elif key not in login:
            rows += row(key, field)
    note = "Also the [login keys](#login-keys).\n\n" if login else ""
    yield f"## `[{name}]`\n\n{note}{HEAD}{rows}"
    for inner_name, table in inner.items():
        yield from sections(inner_name, table)


def with_current_table(page):
    tables = [
        text
        for name, field in StationConfig.model_fields.items()
        for text in sections(name, table_in(field))
    ]
    login = "".join(row(key, field) for key, field in ClientLogin.model_fields.items())
    tables.append(f"## Login keys\n\n`[opcua]` has no `ca_file`.\n\n{HEAD}{login}")
    return page.partition(START)[0] + START + "\n" + "\n".join(tables)


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
