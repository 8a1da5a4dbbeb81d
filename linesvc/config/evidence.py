"""The [evidence] table."""

from typing import Annotated

from pydantic import Field

from linesvc.domain.section import Section


class EvidenceConfig(Section):
    max_age_days: Annotated[float, Field(gt=0, le=18_000)] = 365
    """Older pictures are deleted. Records never are"""
    max_size_gb: Annotated[float, Field(gt=0, le=1_000_000)] = 300
    """Beyond this, the [oldest pictures](quality.md#evidence) are deleted"""
    min_free_gb: Annotated[float, Field(ge=0, le=1_000_000)] = 2
    """Pictures leave this much of the disk to the records"""
    max_models_gb: Annotated[float, Field(ge=0, le=1_000_000)] = 20
    """Beyond this the oldest surface models in `versions/` go. The latest three always stay"""
    sidewalls: bool = True
    """Keep each tire's sidewall, unwrapped at full detail"""
    passed_frame_every: Annotated[int, Field(ge=0, le=1_000_000)] = 100
    """Keep the whole frame of every nth passed tire: 1 is all, 0 none"""
