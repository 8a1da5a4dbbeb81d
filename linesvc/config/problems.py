"""Words a config's mistakes: the key, what it allows, and what was probably meant.

Only a number is ever quoted back, so that a message cannot give a secret away.
"""

import difflib
import functools
import os
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import ErrorDetails

from linesvc.domain.section import Section

_Schema = dict[str, Any]
_Place = tuple[str | int, ...]

_KINDS = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text in quotes",
    "boolean": "true or false",
    "array": "a list in square brackets",
    "object": "a table",
}
_FORMATS = {
    "uri": "an address that starts with http:// or https://",
    "path": "a path in quotes",
    "regex": "a regular expression in single quotes",
}
_LIMITS = {
    "minimum": "at least {:.10g}",
    "exclusiveMinimum": "above {:.10g}",
    "maximum": "at most {:.10g}",
    "exclusiveMaximum": "below {:.10g}",
    "minLength": "not empty",
    "maxLength": "at most {} characters",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
}


@functools.cache
def _schema_of(kind: type[Section]) -> dict[str, Any]:
    return kind.model_json_schema()


class Explainer:
    """Takes what each key allows from the model's JSON schema, so it cannot fall out of date."""

    def __init__(self, kind: type[Section]) -> None:
        self._root = _schema_of(kind)

    def explain(self, error: ErrorDetails) -> tuple[str, str]:
        """The key that one of pydantic's errors is about, and what to tell the user."""
        place = error["loc"]
        if error["type"] == "extra_forbidden":
            return _key(place), self._unknown(place)
        if error["type"] == "value_error":
            return _key(place), str(error["ctx"]["error"])
        # For a choice of types, pydantic adds the one that it tried to the place.
        while not (options := self._options(place)):
            place = place[:-1]
        if error["type"] == "missing":
            if needed := options[0].get("required"):
                return _key(place), f"missing; add the table, with {', '.join(needed)}"
            return _key(place), f"missing; it must be {_allowed(options)}"
        text, value = f"must be {_allowed(options)}", error["input"]
        if isinstance(value, int | float):
            text += f", not {str(value).lower()}"
        elif isinstance(value, str) and (word := _closest(value, _words(options))):
            text += f'; did you mean "{word}"?'
        return _key(place), text

    def misreadings(self, value: object, place: _Place = ()) -> Iterator[tuple[str, str]]:
        """Values that would be accepted, but not as what their writer meant."""
        options = self._options(place)
        if not options:
            return
        if isinstance(value, dict | list):
            for step, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from self.misreadings(item, (*place, step))
        elif isinstance(value, bool) and all(each.get("type") != "boolean" for each in options):
            yield _key(place), f"must be {_allowed(options)}, not {str(value).lower()}"
        elif isinstance(value, str) and any(char < " " for char in value):
            advice = "write a Windows path in single quotes, as in 'C:\\new\\table'"
            yield _key(place), f"a backslash in it became a control character; {advice}"
        elif isinstance(value, str) and options[0].get("format") == "path":
            if not value.strip():
                yield _key(place), "is empty; give a path, or leave the key out"
            elif os.sep == "/" and ("\\" in value or value[1:3] == ":/"):
                yield (
                    _key(place),
                    "is a Windows path; on this PC a path looks like /var/lib/linesvc",
                )

    def _unknown(self, place: _Place) -> str:
        name = str(place[-1])
        siblings = list(self._options(place[:-1])[0]["properties"])
        if {f"{name}_file", f"{name}_env"} <= set(siblings):
            return f"a secret does not belong in this file; use {name}_file or {name}_env"
        homes = [other for other in self.places() if other[-1] == name and other[:-1]]
        if homes:
            tables = " or ".join(f"[{_key(home[:-1])}]" for home in homes)
            return f"unknown key here; it belongs in {tables}. Allowed here: {', '.join(siblings)}"
        # People leave the unit off, or write another: delay or delay_s for delay_ms.
        stems = (name, name.rpartition("_")[0])
        meant = [key for key in siblings if key.rpartition("_")[0] in filter(None, stems)]
        guess = _closest(name, meant) or _closest(name, siblings) or next(iter(meant), None)
        suggestion = f"; did you mean {guess}?" if guess else "."
        return f"unknown key{suggestion} Allowed here: {', '.join(siblings)}"

    def places(self, place: _Place = ()) -> Iterator[_Place]:
        """Every table and key that there is."""
        for name in self._options(place)[0].get("properties", ()):
            yield (*place, name)
            yield from self.places((*place, name))

    def _options(self, place: _Place) -> list[_Schema]:
        """The kinds of value that may stand at a place; none if there is no such place."""
        options = [self._root]
        for step in place:
            children = filter(None, (_child(option, step) for option in options))
            options = [option for child in children for option in self._resolve(child)]
        return options

    def _resolve(self, schema: _Schema) -> Iterator[_Schema]:
        if "$ref" in schema:
            yield from self._resolve(self._root["$defs"][schema["$ref"].rpartition("/")[2]])
        elif "anyOf" in schema:
            for option in schema["anyOf"]:
                yield from self._resolve(option)
        elif schema.get("type") != "null":
            yield schema


def _child(schema: _Schema, step: str | int) -> _Schema | None:
    child: _Schema | None
    if isinstance(step, int):
        child = dict(enumerate(schema.get("prefixItems", ()))).get(step) or schema.get("items")
    else:
        child = schema.get("properties", {}).get(step) or schema.get("additionalProperties")
    return child


def _allowed(options: list[_Schema]) -> str:
    return " or ".join(map(_describe, options))


def _describe(schema: _Schema) -> str:
    if "enum" in schema:
        words = (f'"{word}"' if isinstance(word, str) else str(word) for word in schema["enum"])
        return f"one of {', '.join(words)}"
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    limits = [text.format(schema[name]) for name, text in _LIMITS.items() if name in schema]
    kind = _KINDS.get(schema.get("type", ""), "a value")
    return f"{kind} ({' and '.join(limits)})" if limits else kind


def _words(options: list[_Schema]) -> list[str]:
    return [word for option in options for word in option.get("enum", ()) if isinstance(word, str)]


def _closest(typed: str, known: Iterable[str]) -> str | None:
    by_lower_case = {word.lower(): word for word in known}
    matches = difflib.get_close_matches(typed[:80].lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def _key(place: _Place) -> str:
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(steps).removeprefix(".")
