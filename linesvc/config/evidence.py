"""The [evidence] table."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from linesvc.domain.section import Section


class EvidenceConfig(Section):
    """`passed_frame_every` keeps the whole frame of every nth passed tire: 1 is all, 0 none."""

    max_age_days: Annotated[float, Field(gt=0, le=18_000)] = 365
    max_size_gb: PositiveFloat = 300
    min_free_gb: NonNegativeFloat = 2
    passed_frame_every: NonNegativeInt = 100
