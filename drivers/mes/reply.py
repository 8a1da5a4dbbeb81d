"""One HTTP reply."""

import html
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message
from typing import Any

MAX_REPLY_BYTES = 64 * 1024

_PAGE = re.compile(r"<(!doctype html|html|head|body|title|meta|form|script)\b", re.IGNORECASE)
_MARKUP = re.compile(r"<(script|style)\b.*?(</\1>|\Z)|<[^<>]*>", re.IGNORECASE | re.DOTALL)


class TwiceError(ValueError):
    """A JSON object has one key with two values."""


@dataclass(frozen=True)
class Reply:
    """`body` is cut off just past the size limit. `headers` match in any case."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", errors="replace")

    @property
    def is_page(self) -> bool:
        """Some servers call every reply HTML, and some proxies none."""
        text = self.text.lstrip()
        if text.startswith(("{", "[", '"')):
            return False
        if "html" in self.headers.get("Content-Type", ""):
            return "<" in text
        return bool(_PAGE.search(text)) and "Envelope" not in text  # SOAP has a Body too.

    @property
    def words(self) -> str:
        """What it says, on one line and without markup."""
        text = self.text
        if text.lstrip().startswith("<"):
            text = html.unescape(_MARKUP.sub(" ", text))
        return " ".join(text.split())

    def json(self) -> Any:
        """Raises `ValueError`."""
        if len(self.body) > MAX_REPLY_BYTES:
            raise ValueError(f"longer than {MAX_REPLY_BYTES} bytes")
        header = Message()
        header["Content-Type"] = self.headers.get("Content-Type", "")
        charset = header.get_content_charset()
        try:
            data = self.body.decode(charset).encode() if charset else self.body
            return json.loads(data, object_pairs_hook=_object)
        except TwiceError:
            raise
        except (ValueError, LookupError, RecursionError):
            raise ValueError("a web page, not JSON" if self.is_page else "not JSON") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields and fields[key] != value:
            raise TwiceError(f"'{key[:40]}' is there twice, with two values")
        fields[key] = value
    return fields
