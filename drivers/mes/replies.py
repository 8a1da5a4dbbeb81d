"""Reads the MES's answer to a look-up. What is in doubt is refused, with a `ValueError`."""

from collections.abc import Iterator
from typing import Any

import jmespath

from drivers.mes.receipts import says_no
from drivers.mes.tracing import Trace
from linesvc.config.mes import MesConfig
from linesvc.domain.expectation import Side, StatedExpectation, StatedSize
from linesvc.domain.plant_words import NONE, near_miss, sort_fields, spelling

_FIELDS = ("part_id", "product_id", "marks", "size", "angle_deg")
_OPTIONAL = ("size", "angle_deg")
_PADDING = " \t\r\n\0"


class _Null(dict[str, Any]):
    """A null of the reply that shows through a search, where JMESPath gives None for a typo too."""

    def get(self, *_: Any) -> "_Null":
        return self


class NoSuchTireError(ValueError):
    """The reply is an empty list of tires, or a null in a tire's place."""


class ReplyReader:
    def __init__(self, config: MesConfig, side: Side | None = None) -> None:
        self._words = config.vocabulary(side)
        self._lookup = config.lookup
        self._mapped = {name: text for name in _FIELDS if (text := getattr(config.lookup, name))}
        self._ignored = set(map(spelling, config.lookup.ignore))

    def read(self, reply: Any, barcode: str) -> tuple[StatedExpectation, list[str]]:
        """The expectation, and the names of the fields that the default API does not have."""
        self._check_success(reply)
        self._check_rows(reply)
        if not (isinstance(reply, dict) or self._mapped):
            raise ValueError("not a JSON object; map its fields in [mes.lookup]")
        fields, others = self._by_name(reply if isinstance(reply, dict) else {})
        fields |= {name: self._search(name, reply) for name in self._mapped}
        for name in ("part_id", "product_id", "marks"):
            # Another API need not repeat the barcode.
            if fields.get(name) is None and (name != "part_id" or "marks" not in self._mapped):
                raise ValueError(f"no {_api_name(name)}; if it has another name, set {_key(name)}")
        _check_barcode(fields.pop("part_id", barcode), barcode)
        for key, value in others.items():
            meant = near_miss(key, value)
            if meant and meant not in fields:
                raise ValueError(
                    f"'{key[:40]}' looks like {_api_name(meant)}; "
                    f"set {_key(meant)}, or list it in mes.lookup.ignore"
                )
        unknown = [] if self._mapped else [*others, *self._inner_unknowns(fields)]
        if isinstance(fields.get("size"), dict):
            fields["size"], _ = sort_fields(fields["size"], StatedSize.model_fields)
        product = fields.pop("product_id")
        fields["product_code"] = str(product) if type(product) is int else product
        return self._words.stated(fields), unknown

    def repeats_barcode(self, reply: Any) -> bool:
        """Whether `read` can tell from this reply alone that it is for the tire asked about."""
        by_name = self._by_name(reply)[0] if isinstance(reply, dict) else {}
        return "part_id" in self._mapped or "part_id" in by_name

    def _check_success(self, reply: Any) -> None:
        """Beside an error, as in GraphQL, a null stands for whatever could not be found out."""
        for key, value in reply.items() if isinstance(reply, dict) else ():
            name = spelling(key)
            if name in {"error", "errors", "success"} - self._ignored and says_no(name, value):
                remedy = f"if it means something else, list it in {_key('ignore')}"
                raise ValueError(f"'{key}' reports a failure; {remedy}")

    def _check_rows(self, reply: Any) -> None:
        """Many APIs answer with a list of the tires that fit: here none, or all that there are."""
        if "marks" not in self._mapped:
            table = reply if isinstance(reply, dict) else {"": reply or []}
            if not self._by_name(table)[0] and (not table or [] in table.values()):
                raise NoSuchTireError
            return
        traces = {name: _trace(name, text, reply) for name, text in self._mapped.items()}
        marks, barcode, product = (traces.get(name) for name in ("marks", "part_id", "product_id"))
        assert marks
        identity = barcode or product or marks
        if identity.met_nothing and not identity.found and not marks.found:
            raise NoSuchTireError
        rows = marks.picked
        if barcode:  # A mapping may also take a tire's own marks by their places.
            rows = (rows & product.picked if product else set()) - barcode.picked
        if rows:
            raise ValueError(
                f"it lists several rows, and {_key('marks')} takes one unseen; check the filter "
                f"in {_key('path')}, and set {_key('part_id')} to the barcode in that row"
            )

    def _by_name(self, reply: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        heeded = {key: each for key, each in reply.items() if spelling(key) not in self._ignored}
        return sort_fields(heeded, _FIELDS)

    def _inner_unknowns(self, fields: dict[str, Any]) -> Iterator[str]:
        marks = fields["marks"] if isinstance(fields["marks"], list) else []
        of_a_mark = ("color", "shape", "side") if self._words.sides else ("color", "shape")
        tables = [("marks", mark, of_a_mark) for mark in marks]
        for place, table, names in [*tables, ("size", fields.get("size"), StatedSize.model_fields)]:
            for key in sort_fields(table, names)[1] if isinstance(table, dict) else ():
                if not {spelling(key), spelling(place + key)} & self._ignored:
                    yield f"{place}.{key}"

    def _search(self, name: str, reply: Any) -> Any:
        unmarked = name == "marks" and self._lookup.unmarked
        found = _search(name, self._mapped[name], reply)
        if unmarked and _search("unmarked", unmarked, reply) is True:
            if found:
                raise ValueError(f"{_key('unmarked')} is true, yet {_key(name)} finds marks")
            return []
        if name in _OPTIONAL and (found == NONE or self._is_null(name, found, reply)):
            return None
        if _is_nothing(found):
            hint = f"; if some tires have no marks, set {_key('unmarked')}" * (name == "marks")
            hint += f"; if some tires have none, end it with || '{NONE}'" * (name in _OPTIONAL)
            raise ValueError(f"{_key(name)} finds nothing{hint}")
        return found

    def _is_null(self, name: str, found: Any, reply: Any) -> bool:
        """Whether the MES itself says null there."""
        if not _is_nothing(found):
            return False
        try:
            found = _search(name, self._mapped[name], _with_visible_nulls(reply))
        except ValueError:
            return False
        parts = found.values() if found and isinstance(found, dict) else [found]
        return all(isinstance(part, _Null) for part in parts)


def _search(name: str, expression: str, reply: Any) -> Any:
    return _trace(name, expression, reply).found


def _trace(name: str, expression: str, reply: Any) -> Trace:
    try:
        return Trace(expression, reply)
    except (jmespath.exceptions.JMESPathError, TypeError, RecursionError) as error:
        raise ValueError(f"{_key(name)} does not fit the reply: {error}") from None


def _is_nothing(found: Any) -> bool:
    if isinstance(found, dict):
        return all(part is None for part in found.values())
    return found is None or found == []


def _with_visible_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_visible_nulls(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_visible_nulls, value))
    return _Null() if value is None else value


def _check_barcode(repeated: object, barcode: str) -> None:
    """Databases pad text and change its case. One that makes a number of it has lost the zeros."""
    if not isinstance(repeated, str):
        raise ValueError("its barcode is not text, so leading zeros are lost")
    if repeated.strip(_PADDING).casefold() != barcode.strip(_PADDING).casefold():
        raise ValueError(f"it is for another barcode, '{repeated[:40]}'")


def _key(name: str) -> str:
    return f"mes.lookup.{name}"


def _api_name(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
