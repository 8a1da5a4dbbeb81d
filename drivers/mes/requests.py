"""Builds the two calls from the config's paths and expressions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import jmespath
from pydantic_core import to_json

from drivers.plant_messages import result_of
from linesvc.config.mes import LookUp, MesConfig, Report
from linesvc.domain.errors import ConfigError
from linesvc.domain.expectation import Side
from linesvc.domain.findings import Findings, Light, Mark
from linesvc.domain.recipe import Shape
from linesvc.domain.surface import Region, Surface, SurfaceMode
from linesvc.domain.values import Judgment, Reason, Record, Route, TireId, Verdict, Versions

# The barest record there is: an unread tire with no picture. A body must be able to carry it.
_BARE = Record(
    result_id="1",
    created_at=datetime(2000, 1, 1, tzinfo=UTC),
    station="station",
    tire=TireId(1, 1, ""),
    judgment=Judgment(Verdict.UNINSPECTED, (Reason.NO_BARCODE,), "unread"),
    expectation=None,
    findings=None,
    surface_mode=SurfaceMode.OFF,
    versions=Versions("0", "recipe", None),
    simulated=False,
    route=Route.DIVERTED,
)
_FULL = replace(
    _BARE,
    findings=Findings(
        Light(0, 0, 0),
        None,
        (Mark(0, 0, "red", Shape.SQUARE, 100, 1, (), 10, 1, 0),),
        Surface(1, 0, 1, (Region(0, 0, 1, 1, 1),)),
    ),
)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: bytes | None


class Requests:
    """Refuses a config whose requests would be wrong. Later calls raise `ValueError`."""

    def __init__(self, config: MesConfig, station: str, side: Side | None) -> None:
        self._lookup = config.lookup
        self._report = config.report
        self._asker = {"stationId": station, "side": side}
        _check_names("lookup", config.lookup.body, {"partId", *self._asker})
        _check_names("report", config.report.body, set(_names_in(result_of(_FULL))))
        try:
            self.look_up("1")
            bare = self.report(_BARE)
            if bare == self.report(replace(_BARE, result_id="2")):
                raise ValueError("mes.report.body must use resultId, or a repeat would count twice")
            if bare == self.report(replace(_BARE, simulated=True)):
                raise ValueError("mes.report.body must use isSimulated, or a test would look real")
        except ValueError as error:
            raise ConfigError(str(error)) from None

    def look_up(self, barcode: str) -> Request:
        if barcode in (".", "..") and "{partId}" in self._lookup.path.partition("?")[0]:
            raise ValueError("no URL can carry this barcode")
        return _request("lookup", self._lookup, {"partId": barcode, **self._asker})

    def report(self, record: Record) -> Request:
        return _request("report", self._report, result_of(record))


def _request(table: str, call: LookUp | Report, fields: Mapping[str, Any]) -> Request:
    path = call.path.format_map({key: quote(str(each), safe="") for key, each in fields.items()})
    if call.method == "GET":
        return Request(call.method, path, None)
    try:
        return Request(call.method, path, to_json(jmespath.search(call.body or "@", fields)))
    except (jmespath.exceptions.JMESPathError, TypeError) as error:
        hint = "; a field may be null, so give it a default with ||" * ("null" in str(error))
        raise ValueError(f"mes.{table}.body: {error}{hint}") from None


def _check_names(table: str, expression: str | None, known: set[str]) -> None:
    """JMESPath would send a misspelled field as null, for ever and without a word."""
    nodes = list(_nodes(jmespath.compile(expression).parsed)) if expression else []
    made = {node["value"] for node in nodes if node["type"] == "key_val_pair"}
    piped = any(node["type"] == "pipe" for node in nodes)
    for node in nodes:
        if node["type"] == "field" and node["value"] not in known | (made if piped else set()):
            raise ConfigError(
                f"mes.{table}.body: there is no field {node['value']}. Text goes in single quotes. "
                f"The fields are {', '.join(sorted(known))}"
            )


def _nodes(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from _nodes(child)


def _names_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _names_in(each)
