"""Reads the MES's answer to a report. Only one that can mean nothing else is a receipt."""

import json
import re
from collections.abc import Iterator
from typing import Any

import jmespath

from drivers.mes.reply import Reply
from linesvc.domain.plant_words import sort_fields, spelling

# How JSON-RPC, GraphQL, OData, SAP's BAPIs and home-made APIs say no under the status 200.
_ERROR_KEY = re.compile(r"(error|fault|exception|failure)s?(message|msg|text|code|count)?")
_SUCCESS_KEY = re.compile(r"(is)?(ok|success(ful)?|succeeded|accepted|stored|saved|result)")
_STATUS_KEY = re.compile(r"(http)?(status|state|result|outcome|code)(code)?|type|severity")
_FAILURE = re.compile(r"e|nok|error|fail(ed|ure)?|rejected|refused|denied|invalid|[45]\d\d")
_NO_ERROR = ("", "0", "none", "null", "false", "ok", "success", "noerror")
_FAILURE_AS_TEXT = re.compile(
    r"\A\W*(error|err|nok|fail(ed|ure)?|exception)\b|<(\w+:)?(fault|error)>\s*[^\s]", re.IGNORECASE
)
_DUPLICATE = re.compile(
    "duplicate|already (exists|stored|recorded|received|processed)", re.IGNORECASE
)
_DEEPEST = 4


def complaint(reply: Reply, sent: bytes | None = None) -> str | None:
    """What a reply says went wrong, whatever its status. Fields that repeat `sent` do not count."""
    try:
        fields = list(_fields(reply.json()))
    except ValueError as error:
        if reply.text.lstrip().startswith(("{", "[")):
            return str(error)
        return reply.words if _FAILURE_AS_TEXT.search(reply.text) else None
    ours = list(_fields(json.loads(sent))) if sent else []
    if any(says_no(*field) for field in fields if field not in ours):
        return reply.words
    return None


def says_no(key: str, value: Any) -> bool:
    """Whether one field, under the `spelling` of its key, reports a failure."""
    word = "" if isinstance(value, dict | list) else spelling(str(value))
    if _ERROR_KEY.fullmatch(key):
        return bool(value) and (not word or word not in _NO_ERROR)
    if _SUCCESS_KEY.fullmatch(key) and word == "false":
        return True
    return bool(_STATUS_KEY.fullmatch(key) and _FAILURE.fullmatch(word))


def names(reply: Reply, result_id: str, expression: str | None) -> bool:
    """Whether the reply gives this ID as its own. An error that merely quotes it does not."""
    try:
        found: Any = reply.json()
    except ValueError:
        found = reply.text
    try:
        if expression:
            found = jmespath.search(expression, found)
        if isinstance(found, list) and len(found) == 1:
            found = found[0]
        if isinstance(found, dict) and list(found) == ["d"]:  # OData 2 wraps every reply so.
            found = found["d"]
        if isinstance(found, dict):
            named, _ = sort_fields(found, ("resultId", "id"))
            found = named.get("resultId", named.get("id"))
    except (ValueError, TypeError):
        return False
    return isinstance(found, str) and _plain_id(found) == _plain_id(result_id)


def is_duplicate(reply: Reply, result_id: str) -> bool:
    """Whether the reply passes on a database's complaint that it has this ID already."""
    return bool(_DUPLICATE.search(reply.text)) and _plain_id(result_id) in _plain_id(reply.text)


def _fields(value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if depth < _DEEPEST and isinstance(value, dict):
        for key, each in value.items():
            yield spelling(key), each
            yield from _fields(each, depth + 1)
    elif depth < _DEEPEST and isinstance(value, list):
        for each in value:
            yield from _fields(each, depth + 1)


def _plain_id(text: str) -> str:
    """Databases change a UUID's case, padding, braces and hyphens, but never its digits."""
    return re.sub(r"urn:uuid:|[\W_]", "", text.lower())
