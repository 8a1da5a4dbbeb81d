"""Has a model score built-in defects, since one that finds nothing would pass every tire.

Each comes in three strengths, of which the model must find one. Their features are stored, so
that the test needs no compiled code and no time.
`python -m tests.training.built_in_defects` writes them.
"""

import functools
import json
from pathlib import Path

import numpy as np

from linesvc.domain.surface import Surface, SurfacePolicy
from linesvc.vision.surface.candidates import Cue
from linesvc.vision.surface.format1.judge import CrackJudge
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.surface.svm import Features, Floats

FILE = Path(__file__).with_name("built_in_defects.json")
DEFECTS = {
    Cue.DARK_LINE: "crack",
    Cue.BRIGHT_LINE: "wire",
    Cue.DARK_PATCH: "hole",
    Cue.BRIGHT_PATCH: "scrap",
    Cue.ROUGHNESS: "field of cracks",
}


def blindness(model: SurfaceModel, policy: SurfacePolicy | None = None) -> str | None:
    """Which built-in defect the model misses, in words, or None if it finds them all."""
    stored = _stored()
    for judge in filter(None, (model.general, model.known)):
        if isinstance(judge, CrackJudge):
            cracked, plain = stored["format 1 screen"] @ judge.screen
            if not cracked > plain:
                return "the model overlooks the built-in crack"
            trials = {"format 1 crack": judge.svms}
        else:
            trials = {name: judge.by_cue[cue].svms for cue, name in DEFECTS.items()}
        for name, svms in trials.items():
            score = float(
                svms.scores(Features(stored[f"{name} hog"], stored[f"{name} lbp"]))[0].max()
            )
            surface = Surface(score, svms.thresholds.fused, 1, ())
            if not (policy or SurfacePolicy()).applied_to(surface).defective:
                return f"the model passes the built-in {name.removeprefix('format 1 ')}"
    return None


@functools.cache
def _stored() -> dict[str, Floats]:
    return {
        name: np.array(rows, np.float32) for name, rows in json.loads(FILE.read_bytes()).items()
    }
