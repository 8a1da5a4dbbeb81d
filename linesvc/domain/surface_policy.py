"""What the surface check may decide, and how strict it is."""

from enum import StrEnum

from linesvc.domain.recipe import Share
from linesvc.domain.section import Section


class SurfaceMode(StrEnum):
    ENFORCE = "enforce"
    SHADOW = "shadow"
    OFF = "off"


class SurfacePolicy(Section):
    mode: SurfaceMode = SurfaceMode.ENFORCE
    min_coverage: Share = 0.7
