"""Reads a config file, and says everything that is wrong with it."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from linesvc.config.problems import Explainer
from linesvc.config.tables import Settings, StationConfig
from linesvc.domain.errors import ConfigError
from linesvc.domain.recipe import Recipe
from linesvc.domain.section import Section
from linesvc.domain.text import printable

MAX_BYTES = 1_000_000

_S = TypeVar("_S", bound=Settings)
_T = TypeVar("_T", bound=Section)

# What a line that is not TOML probably meant. The line itself is never shown: it may hold a secret.
_SYNTAX_HINTS = (
    (r'"[^"]*\\', "write a Windows path in single quotes, as in 'C:\\linesvc\\data'"),
    (r"[\u201c\u201d\u201e\u2018\u2019]", "use straight quotes, not a word processor's curly ones"),
    (r"[\u00a0\u200b\ufeff]", "the line holds an invisible character; type it again"),
    (r"=\s*-?\d+,\d+\s*$", "write numbers with a decimal point and no thousands separator"),
    (r"=\s*(True|False|TRUE|FALSE)\s*$", "write true and false in lower case"),
    (r"=\s*-?[\d.]+\s*[a-zA-Z%]+\s*$", "write a number without its unit, and text in quotes"),
    (r"=\s*(?![\d.]+\.?$|true|false)[^\s\"'\[{]|=\s*\d+\.\d+\.", "put text in quotes"),
    (r"^\s*(;|//)", "a comment starts with #"),
    (r"^[^=\[]*$", "each line is a [table], a key = value, or a # comment"),
)


class _RecipeFile(Section):
    recipe: Recipe


def load_settings(path: Path | None) -> Settings:
    """Read a config that may lack devices. Without a file, every default applies."""
    return Settings() if path is None else _load(path, Settings)


def load_station_config(path: Path) -> StationConfig:
    return _load(path, StationConfig)


def _load(path: Path, kind: type[_S]) -> _S:
    problems: list[str] = []
    tables = _read(path)
    tables.setdefault("station", {})  # So that the default data_dir is beside the file too.
    settings = _validate(path, tables, kind, problems)
    recipe = _linked_recipe(path, tables, problems)
    if settings is None or problems:
        heading = [f"{len(problems)} problems in the config"] if len(problems) > 1 else []
        raise ConfigError("\n  ".join(heading + [printable(problem) for problem in problems]))
    return settings.model_copy(update={"recipe": recipe}) if recipe else settings


def _linked_recipe(path: Path, tables: dict[str, Any], problems: list[str]) -> Recipe | None:
    match tables:
        case {"station": {"recipe_file": str(name)}} if name.isprintable():
            recipe_path = path.parent / name
        case _:
            return None
    if "recipe" in tables:
        problems.append(
            f"{path}: station.recipe_file and [recipe] are both set, so one would be ignored; "
            f"move the [recipe] keys into {name}"
        )
    try:
        linked = _validate(recipe_path, _read(recipe_path), _RecipeFile, problems)
    except ConfigError as error:
        problems.append(f"{path}: station.recipe_file: {error}")
        return None
    return linked.recipe if linked else None


def _validate(path: Path, tables: dict[str, Any], kind: type[_T], problems: list[str]) -> _T | None:
    explainer = Explainer(kind)
    found = dict(explainer.misreadings(tables))
    result = None
    try:
        result = kind.model_validate(tables, context={"folder": path.absolute().parent})
    except ValidationError as error:
        found = dict(map(explainer.explain, error.errors())) | found
    problems.extend(f"{path}: {key}{': ' if key else ''}{text}" for key, text in found.items())
    return result


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path}: larger than {MAX_BYTES:,} bytes, so not a config file")
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():  # As a failed copy leaves it. The defaults would be a silent guess.
            raise ConfigError(f"{path}: the file is empty")
        return tomllib.loads(text)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError(f"{path}: not UTF-8 text; save it again with that encoding") from None
    except RecursionError:
        raise ConfigError(f"{path}: not valid TOML: brackets are nested too deeply") from None
    except ValueError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}{_hint(text, str(error))}") from None


def _hint(text: str, message: str) -> str:
    if re.match("Cannot (overwrite|declare)", message):
        return "; a key or a table appears twice"
    place = re.search(r"at line (\d+)", message)
    line = text.split("\n")[int(place[1]) - 1 if place else -1][:500].partition(" #")[0]
    return next((f"; {hint}" for sign, hint in _SYNTAX_HINTS if re.search(sign, line)), "")
