"""Writes a recipe as a TOML file that holds nothing else."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from linesvc.domain.errors import ConfigError
from linesvc.domain.recipe import Recipe
from linesvc.domain.text import printable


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
    lines = [f"# {printable(comment)}" for comment in comments]
    lines += _table("recipe", recipe.model_dump(exclude_none=True))
    path.parent.mkdir(parents=True, exist_ok=True)
    backup = None
    if path.exists():
        backup = path.with_name(f"{path.name}.bak")
        refuse_to_overwrite(backup)
        backup.write_bytes(path.read_bytes())
    draft = path.with_name(f".{path.name}.part")
    draft.write_text("\n".join(lines) + "\n", encoding="utf-8")
    draft.replace(path)
    return backup


def _table(name: str, fields: Mapping[str, object]) -> Iterator[str]:
    # JSON spells numbers, strings and lists of them as TOML does.
    yield f"\n[{name}]"
    for key, value in fields.items():
        if not isinstance(value, dict):
            spelled = (
                key
                if re.fullmatch(r"[\w-]+", key, re.ASCII)
                else json.dumps(key, ensure_ascii=False)
            )
            yield f"{spelled} = {json.dumps(value)}"
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from _table(f"{name}.{key}", value)
