"""The known tires with which a plant proves that the station still works."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from linesvc.domain.barcode import bare_barcode
from linesvc.domain.expectation import StatedExpectation
from linesvc.domain.section import Section
from linesvc.domain.values import Reason

_OF_A_REJECT = [each for each in Reason if each.startswith("mark_")]
_OF_A_REJECT += [Reason.SURFACE_DEFECT, Reason.TIRE_WRONG_SIZE]


class ChallengeTire(Section):
    verdict: Literal["PASS", "REJECT"]
    """What the station must answer"""
    reasons: tuple[Reason, ...] = ()
    """Every reason that a REJECT must have, and no other"""
    expect: StatedExpectation | None = None
    """What the tire should carry, as in `[mes.fixed]`, if the MES cannot say"""

    @model_validator(mode="after")
    def _could_be_an_answer(self) -> Self:
        if self.verdict == "PASS" and self.reasons:
            raise ValueError("a PASS has no reasons")
        if self.verdict == "REJECT" and not (self.reasons and {*self.reasons} <= {*_OF_A_REJECT}):
            raise ValueError(f"a REJECT needs its reasons, out of {', '.join(_OF_A_REJECT)}")
        return self


class ChallengePlan(Section):
    every_h: Annotated[float, Field(ge=0.1, le=8784)] = 8
    """A challenge tire that has not been answered rightly for this long raises QLT-06"""
    tires: dict[str, ChallengeTire] = Field(default={}, max_length=100)
    """A table for each known tire, under its barcode"""

    @field_validator("tires")
    @classmethod
    def _barcodes_can_be_read(cls, tires: dict[str, ChallengeTire]) -> dict[str, ChallengeTire]:
        for barcode in tires:
            if not barcode or barcode != bare_barcode(barcode):
                raise ValueError(f"no tire would match {barcode!r}; write it as the log shows it")
        return tires
