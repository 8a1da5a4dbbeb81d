"""Reads and edits a TOML file that holds a recipe and nothing else."""

import re
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any, cast

import tomlkit
from pydantic import ValidationError
from tomlkit.exceptions import TOMLKitError

from linesvc.domain.errors import ConfigError
from linesvc.domain.recipe import Recipe
from linesvc.domain.text import printable
from linesvc.files.atomic import replacing

# The comments that an earlier teaching put on top, which the next one outdates.
_OUTDATED = re.compile(r"\A# Taught from .*\n# The scale is .*\n\n?")


def read_recipe(path: Path, overrides: Recipe) -> Recipe:
    """The file's recipe, if there is one, under the keys that `overrides` was given.

    Raises a `ConfigError` if the path holds anything else, such as a station's config.
    """
    fields = _known_tables(_document(path))
    for key, value in overrides.model_dump(exclude_unset=True).items():
        merges = isinstance(value, dict) and key != "inks"  # A table of inks replaces them all.
        fields[key] = fields.get(key, {}) | value if merges else value
    try:
        return Recipe.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, ("recipe", *problem["loc"])))
        raise ConfigError(f"{path}: {key}: {problem['msg']}. Mend or remove the file.") from None


def write_recipe(path: Path, recipe: Recipe, comments: list[str]) -> Path | None:
    """Change the values that differ, in one step, and keep all else that the file holds.

    Any `comments` replace an earlier teaching's. Returns where the earlier file was kept, if
    there was one.
    """
    document, backup = _document(path, _OUTDATED if comments else None), None
    if path.exists():
        backup = path.with_name(f"{path.name}.bak")
        _document(backup)
        with replacing(backup) as draft:
            draft.write_bytes(path.read_bytes())
    fields = recipe.model_dump(mode="json", exclude_none=True, exclude={"products"})
    if recipe.products:
        fields["products"] = recipe.model_dump(mode="json")["products"]
    _update(document, {"recipe": fields})
    inks = cast(Any, document)["recipe"]["inks"]
    for name in set(inks) - set(recipe.inks):
        del inks[name]
    heading = "".join(f"# {printable(comment)}\n" for comment in comments)
    with replacing(path) as draft:
        draft.write_text((heading and f"{heading}\n") + tomlkit.dumps(document), encoding="utf-8")
    return backup


def _document(path: Path, without: re.Pattern[str] | None = None) -> tomlkit.TOMLDocument:
    if not path.exists():
        return tomlkit.document()
    try:
        text = path.read_text(encoding="utf-8-sig")
        document = tomlkit.parse(without.sub("", text) if without else text)
        if set(document) <= {"recipe"} and isinstance(document.get("recipe", {}), Mapping):
            return document
    except (OSError, ValueError, TOMLKitError):
        pass
    raise ConfigError(
        f"{path} exists and is not a recipe file, so it is left alone. Write the recipe to a "
        "file of its own, and name that as station.recipe_file in the station's config."
    )


def _known_tables(document: tomlkit.TOMLDocument) -> dict[str, Any]:
    """A table that this release does not know is passed over here, and stays in the file."""
    fields = document.unwrap().get("recipe", {})
    known = Recipe.model_fields
    return {key: each for key, each in fields.items() if key in known or not isinstance(each, dict)}


def _update(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if isinstance(value, Mapping) and key in table:
            _update(table[key], value)
        elif table.get(key) != value:
            table[key] = value
