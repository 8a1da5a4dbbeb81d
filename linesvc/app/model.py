"""Decides which surface model a station may use."""

from linesvc.config import Settings
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.surface import Surface, SurfaceMode, SurfacePolicy
from linesvc.training.model_file import load_model
from linesvc.vision.surface.model import SurfaceModel

_HOW_TO_TRAIN = (
    'Collect pictures of 8 or more good tires of each mold with surface.mode = "shadow", run '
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
    shots = settings.strobe.lights if settings.strobe else None
    misfit = model.misfit(settings.recipe.mm_per_px, not (real_camera and enforced), shots)
    if misfit := misfit or _misapplied(model, surface):
        raise ConfigError(f"surface.model: {surface.model}: {misfit}")
    return model


def _misapplied(model: SurfaceModel, policy: SurfacePolicy) -> str | None:
    """How the policy would make the check do less than it seems to."""
    names = {mold.name for mold in model.library.molds}
    if unknown := [name for name in policy.other_side_molds or () if name not in names]:
        return f"it has no mold {unknown[0]}, which surface.other_side_molds names"
    if classifier := model.classifier:
        typical = Surface(classifier.defect_score, classifier.thresholds.fused, 1, ())
        if not policy.applied_to(typical).defective:
            return (
                f"at surface.sensitivity = {policy.sensitivity:g}, it passes most defects; raise it"
            )
    return None
