"""Has a model score built-in defects, since one that finds nothing would pass every tire.

Each comes in three strengths, of which the model must find one. Their features are stored, so
that the test needs no compiled code and no time.
`python -m tests.training.built_in_defects` writes them.
"""

import functools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from linesvc.domain.surface import Surface, SurfacePolicy
from linesvc.vision.surface.candidates import Cue
from linesvc.vision.surface.format1.judge import CrackJudge
from linesvc.vision.surface.judge import Judge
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

_HEADROOM = 0.05  # Another system's arithmetic gives slightly other scores.


def seeing(judge: Judge) -> Judge:
    """The judge with each threshold low enough for its built-in defect, so that it will load."""
    stored, by_cue = _stored(), {}
    for cue, each in judge.by_cue.items():
        features = Features(stored[f"{DEFECTS[cue]} hog"], stored[f"{DEFECTS[cue]} lbp"])
        highest = float(each.svms.scores(features)[0].max()) - _HEADROOM
        fused = min(each.svms.thresholds.fused, highest)
        thresholds = each.svms.thresholds.model_copy(update={"fused": fused})
        by_cue[cue] = replace(each, svms=replace(each.svms, thresholds=thresholds))
    return Judge(by_cue)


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
