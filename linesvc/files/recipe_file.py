"""Writes a recipe as a TOML file that holds nothing else."""

import tomllib
from pathlib import Path

import tomlkit

from linesvc.domain.errors import ConfigError
from linesvc.domain.recipe import Recipe
from linesvc.domain.text import printable
from linesvc.files.atomic import replacing


def refuse_to_overwrite(path: Path) -> None:
    """Raise a `ConfigError` if the path holds anything but a recipe, such as a station's config."""
    if not path.exists():
        return
    try:
        only_a_recipe = set(tomllib.loads(path.read_text(encoding="utf-8-sig"))) <= {"recipe"}
    except (OSError, ValueError):
        only_a_recipe = False
    if not only_a_recipe:
        raise ConfigError(
            f"{path} exists and is not a recipe file, so it is left alone. Write the recipe to a "
            "file of its own, and name that as station.recipe_file in the station's config."
        )


def write_recipe(path: Path, recipe: Recipe, comments: list[str]) -> Path | None:
    """Write the file in one step. Returns where an earlier recipe was kept, if there was one."""
    refuse_to_overwrite(path)
    backup = None
    if path.exists():
        backup = path.with_name(f"{path.name}.bak")
        refuse_to_overwrite(backup)
        with replacing(backup) as draft:
            draft.write_bytes(path.read_bytes())
    document = tomlkit.document()
    for comment in comments:
        document.add(tomlkit.comment(printable(comment)))
    document.add(tomlkit.nl())
    document["recipe"] = recipe.model_dump(mode="json", exclude_none=True)
    with replacing(path) as draft:
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
    return backup
