"""Decides which surface model a station may use."""

from linesvc.config import Settings
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.surface import SurfaceMode
from linesvc.training.model_file import load_model
from linesvc.training.model_file.self_test import blindness
from linesvc.vision.surface.model import SurfaceModel

_HOW_TO_TRAIN = (
    'Collect pictures of 30 or more good tires with surface.mode = "shadow", run '
    "'linesvc train --good-frames FOLDER --out surface.model', and set surface.model to that file."
)


def surface_model(settings: Settings) -> SurfaceModel | None:
    """The configured model, or None if the surface check may go without one."""
    surface = settings.surface
    enforced = surface.mode is SurfaceMode.ENFORCE
    if surface.mode is SurfaceMode.OFF or (surface.model is None and not enforced):
        return None
    if surface.model is None:
        raise ConfigError(f"The surface check has no model. {_HOW_TO_TRAIN}")
    try:
        model = load_model(surface.model)
    except InputError as error:
        raise ConfigError(f"surface.model: {error}. {_HOW_TO_TRAIN}") from None
    # In shadow nothing is at stake.
    real_camera = settings.camera is not None and settings.camera.is_real
    misfit = model.misfit(settings.recipe.mm_per_px, not (real_camera and enforced))
    if not misfit and (missed := blindness(model, surface)):
        misfit = f"at surface.sensitivity = {surface.sensitivity:g}, {missed}; raise it"
    if misfit:
        raise ConfigError(f"surface.model: {surface.model}: {misfit}")
    return model
