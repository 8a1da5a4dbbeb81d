"""A change that somebody is considering, applied to the current settings."""

from pathlib import Path

from linesvc.config import Settings, load_settings
from linesvc.domain.criteria import key_changes


def propose(current: Settings, path: Path) -> Settings:
    """`path` is a surface model, a whole config, or a file with only [recipe] or [surface]."""
    if path.suffix.lower() != ".toml":
        surface = current.surface.model_copy(update={"model": path})
        return current.model_copy(update={"surface": surface})
    other = load_settings(path)
    if other.camera is not None:
        return current.model_copy(update={"recipe": other.recipe, "surface": other.surface})
    keys = {key: getattr(other.surface, key) for key in other.surface.model_fields_set}
    recipe = other.recipe if "recipe" in other.model_fields_set else current.recipe
    surface = current.surface.model_copy(update=keys)
    return current.model_copy(update={"recipe": recipe, "surface": surface})


def differences(current: Settings, proposed: Settings) -> list[str]:
    """One line for each key that the proposal changes."""
    old, new = (each.model_dump(mode="json") for each in (current, proposed))
    return list(map(str, key_changes(old, new)))
