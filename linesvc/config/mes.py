"""The [mes] table. No address has a default."""

from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, PositiveFloat, model_validator

from linesvc.config.fields import ConfigPath, read_secret
from linesvc.domain.expectation import Expectation, ExpectedMark
from linesvc.domain.recipe import Shape
from linesvc.domain.section import Section


class FixedMark(Section):
    color: str
    shape: Literal["solid_circle", "hollow_circle", "square", "triangle"]


class FixedExpectation(Section):
    """What every tire carries, at a site whose MES cannot answer look-ups."""

    product_code: str = ""
    marks: tuple[FixedMark, ...]
    angle_deg: Annotated[float, Field(ge=0, le=180)] | None = None

    @model_validator(mode="after")
    def _angle_has_two_marks(self) -> Self:
        if self.angle_deg is not None and len(self.marks) < 2:
            raise ValueError("angle_deg needs two marks")
        return self

    def expectation(self) -> Expectation:
        marks = tuple(ExpectedMark(mark.color.lower(), Shape(mark.shape)) for mark in self.marks)
        return Expectation(self.product_code, marks, angle_deg=self.angle_deg)


class MesConfig(Section):
    url: HttpUrl
    token_file: ConfigPath | None = None
    token_env: str | None = None
    ca_file: ConfigPath | None = None
    lookup_timeout_ms: PositiveFloat = 600
    report_timeout_ms: PositiveFloat = 5000
    fixed: FixedExpectation | None = None

    @model_validator(mode="after")
    def _secret_has_one_home(self) -> Self:
        if self.url.username or self.url.password or self.url.query:
            raise ValueError("url must hold no user, password or query; use token_file")
        if self.token_file and self.token_env:
            raise ValueError("set token_file or token_env, not both")
        return self

    def token(self) -> str | None:
        return read_secret("mes.token", self.token_file, self.token_env)
