"""The [mes] table: where expectations come from, and how to speak to the plant's REST API."""

import re
from typing import Annotated, Literal, Self

import jmespath
from pydantic import AfterValidator, Field, HttpUrl, field_validator, model_validator

from linesvc.config.fields import ConfigPath, read_secret
from linesvc.config.login import ClientLogin
from linesvc.domain.expectation import InkName, ShapeName, Side, StatedExpectation
from linesvc.domain.plant_words import Sides, Vocabulary
from linesvc.domain.section import Section

_LOOK_UP_PATH = "/expectations?partId={partId}"
_SECRET_HEADER = re.compile("authorization|key|token|secret|password|cookie", re.IGNORECASE)


def _compiles(expression: str) -> str:
    try:
        jmespath.compile(expression)
    except jmespath.exceptions.JMESPathError as error:
        place = getattr(error, "lex_position", None) or getattr(error, "lexer_position", 0)
        raise ValueError(f"not valid JMESPath, near character {place + 1}") from None
    return expression


def _path_with(*names: str) -> AfterValidator:
    places = [f"{{{name}}}" for name in names]

    def check(path: str) -> str:
        rest = re.sub("|".join(map(re.escape, places)), "", path)
        if not path.startswith("/") or set(rest) & set("{}#"):
            raise ValueError(f"must start with /, and may hold only {', '.join(places)} in braces")
        return path

    return AfterValidator(check)


def _holds_no_secret(url: HttpUrl) -> HttpUrl:
    if url.username or url.password or url.query:
        raise ValueError(
            "must hold no user, password or query; a secret goes in a file, a query in a path"
        )
    return url


def _query_holds_no_secret(url: HttpUrl) -> HttpUrl:
    if url.username or url.password or re.search("secret|password", url.query or "", re.IGNORECASE):
        raise ValueError("must hold no user, password or secret; use client_secret_file")
    return url


def _is_header_name(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise ValueError("must be a header's name, such as X-API-Key")
    return name


_Expression = Annotated[str, Field(max_length=10_000), AfterValidator(_compiles)]
_Url = Annotated[HttpUrl, AfterValidator(_holds_no_secret)]
_Header = Annotated[str, AfterValidator(_is_header_name)]
_Timeout = Annotated[float, Field(ge=1, le=600_000)]


class OAuth2(Section):
    """The client credentials grant."""

    token_url: Annotated[HttpUrl, AfterValidator(_query_holds_no_secret)]
    """Where tokens are issued"""
    client_id: Annotated[str, Field(min_length=1)]
    """The station's name there"""
    client_secret_file: ConfigPath | None = None
    """A file that holds its secret"""
    client_secret_env: str | None = None
    """Or an environment variable that holds it"""
    scope: str | None = None
    """The scopes to ask for, with spaces between"""
    audience: str | None = None
    """The API to ask for, where the issuer wants one"""
    resource: str | None = None
    """The same, for an issuer that calls it so, as AD FS does"""

    @model_validator(mode="after")
    def _secret_has_one_home(self) -> Self:
        if bool(self.client_secret_file) == bool(self.client_secret_env):
            raise ValueError("set one of client_secret_file and client_secret_env")
        return self

    def client_secret(self) -> str:
        key = "mes.oauth2.client_secret"
        return read_secret(key, self.client_secret_file, self.client_secret_env) or ""


class Proxy(Section):
    """Without it, the variables HTTP_PROXY, HTTPS_PROXY and NO_PROXY count."""

    url: _Url
    """The proxy for the MES and for its token's issuer"""
    bypass: tuple[str, ...] = ()
    """Hosts or domains that are reached without it"""
    user: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """The name for its Basic login"""
    password_file: ConfigPath | None = None
    """A file that holds the password"""
    password_env: str | None = None
    """Or an environment variable that holds it"""

    @model_validator(mode="after")
    def _login_is_whole(self) -> Self:
        if bool(self.user) != bool(self.password_file) + bool(self.password_env):
            raise ValueError("user goes together with one of password_file and password_env")
        return self

    def password(self) -> str:
        return read_secret("mes.proxy.password", self.password_file, self.password_env) or ""


class LookUp(Section):
    """A field without an expression is read under its name in the default API."""

    method: Literal["GET", "POST"] = "GET"
    """The look-up's HTTP method"""
    path: Annotated[str, _path_with("partId", "stationId", "side")] = _LOOK_UP_PATH
    """What follows `url`; `{partId}` is the barcode"""
    body: _Expression | None = None
    """JMESPath that makes a POST's body from `partId`, `stationId` and `side`"""
    part_id: _Expression | None = None
    """JMESPath to the barcode in the reply, which must be the one asked for"""
    product_id: _Expression | None = None
    """JMESPath to the product's code"""
    marks: _Expression | None = None
    """JMESPath to a list of `{color, shape, side}`, or of texts such as `red ring`"""
    unmarked: _Expression | None = None
    """JMESPath that is true for a tire that must carry no mark"""
    size: _Expression | None = None
    """JMESPath to a size such as 205/55R16, or to the API's three lengths"""
    angle_deg: _Expression | None = None
    """JMESPath to the angle between the first two marks"""
    ignore: tuple[str, ...] = ()
    """Fields of the reply, or columns of the table, that mean nothing here"""

    @model_validator(mode="after")
    def _barcode_is_sent(self) -> Self:
        if self.body and self.method != "POST":
            raise ValueError('body needs method = "POST"')
        if "{partId}" not in self.path and not re.search("partId|@", self.body or ""):
            raise ValueError("the barcode is not sent; put {partId} in path, or partId in body")
        if self.unmarked and not self.marks:
            raise ValueError("unmarked needs marks")
        return self


class Report(Section):
    method: Literal["POST", "PUT", "PATCH"] = "POST"
    """The report's HTTP method"""
    path: Annotated[str, _path_with("resultId", "partId", "stationId")] = "/results"
    """What follows `url`; it may hold `{resultId}`, `{partId}` and `{stationId}`"""
    body: _Expression | None = None
    """JMESPath that makes the body from the default API's result"""
    result_id: _Expression | None = None
    """JMESPath to the result's ID in the reply"""


class MesConfig(ClientLogin):
    url: _Url | None = None
    """The MES's address, for look-ups and reports. Without it, the station uses no MES"""
    token_file: ConfigPath | None = None
    """A file that holds the token or API key; read for each call"""
    token_env: str | None = None
    """Or an environment variable that holds it"""
    token_header: _Header | None = None
    """Send the token bare in this header, and not as a bearer token"""
    headers: dict[_Header, str] = Field(default={})
    """Further headers for every call; no secrets"""
    lookup_timeout_ms: _Timeout = 600
    """The longest that a whole look-up may take"""
    report_timeout_ms: _Timeout = 5000
    """The longest that a whole report may take"""
    receipt: Literal["id", "status"] = "id"
    """With `id`, only a reply that repeats a report's ID confirms it. With `status`, a 2xx does"""
    products_file: ConfigPath | None = None
    """A CSV table that gives the expectations, in place of look-ups"""
    colors: dict[str, InkName] = Field(default={})
    """The plant's word for a color, and the recipe's ink that it means"""
    shapes: dict[str, ShapeName] = Field(default={})
    """The plant's word for a shape, and ours"""
    sides: dict[str, Side] = Field(default={})
    """The plant's word for a sidewall, and ours"""
    marks_side: Side | None = None
    """The sidewall of a mark that names none. Unset, this station's"""
    fixed: StatedExpectation | None = None
    """What every tire carries, in place of look-ups"""
    oauth2: OAuth2 | None = None
    proxy: Proxy | None = None
    lookup: LookUp = LookUp()
    report: Report = Report()

    @field_validator("headers")
    @classmethod
    def _headers_are_plain(cls, headers: dict[str, str]) -> dict[str, str]:
        if any(map(_SECRET_HEADER.search, headers)):
            raise ValueError("a secret does not belong here; use token_header and token_file")
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise ValueError("a header's value must be ASCII")
        return headers

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        has_token = bool(self.token_file or self.token_env)
        logins = has_token + bool(self.user) + bool(self.oauth2)
        if not (self.url or self.fixed or self.products_file):
            raise ValueError("set url; with no MES, set products_file or add [mes.fixed]")
        if self.fixed and self.products_file:
            raise ValueError("set products_file or [mes.fixed], not both")
        if not self.url and (logins or self.cert_file or self.report != Report()):
            raise ValueError("url is missing, so no MES would get a report; or remove its login")
        if self.token_file and self.token_env:
            raise ValueError("set token_file or token_env, not both")
        if self.token_header and not has_token:
            raise ValueError("token_header needs token_file or token_env")
        # A gateway's API key can go with the login of the MES behind it.
        if logins - bool(self.token_header) > 1:
            raise ValueError("use one of a bearer token, user and [mes.oauth2]")
        if self.cert_file and self.url and self.url.scheme != "https":
            raise ValueError("cert_file needs a url that starts with https://")
        if self.receipt == "status" and self.report.result_id:
            raise ValueError('report.result_id has no use under receipt = "status"')
        return self

    @property
    def uses_side(self) -> bool:
        return bool(self.sides or self.marks_side or "{side}" in self.lookup.path)

    def vocabulary(self, side: Side | None) -> Vocabulary:
        """For the station that sees this side."""
        sides = Sides(side, self.marks_side or side, self.sides) if side else None
        return Vocabulary(self.colors, self.shapes, sides)

    def token(self) -> str | None:
        return read_secret("mes.token", self.token_file, self.token_env)
