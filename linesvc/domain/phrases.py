"""Text for people, which is English until the moment that somebody reads it.

A `Phrase` is an ordinary English string, so records, JSON and other systems need know nothing of
languages. It also remembers its message and values, so a `Language` can say it again.
An f-string or `str.join` forgets them: build a phrase from others with `say` and `joined`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce


class Phrase(str):
    message: str
    values: Mapping[str, object]


def say(message: str, /, **values: object) -> Phrase:
    """`message` is the key in the catalogs, with a `{name}` for each value.

    Word it to suit any count, as in "Alarms: {count}": there are no plural forms.
    """
    phrase = Phrase(_filled(message, values))
    phrase.message, phrase.values = message, values
    return phrase


def joined(separator: str, parts: Iterable[str]) -> Phrase:
    """As `separator.join(parts)`. The separator is punctuation, and is not translated."""
    values = {f"part{number}": part for number, part in enumerate(parts)}
    return say(separator.join(f"{{{name}}}" for name in values), **values)


def remarked(words: str, remark: str) -> Phrase:
    return say("{words} ({remark})", words=words, remark=remark)


def all_of(parts: Iterable[str]) -> str:
    """One part or more, with "and" between them."""
    return reduce(lambda one, other: say("{one} and {other}", one=one, other=other), parts)


@dataclass(frozen=True)
class Language:
    """What has no translation stays English, and what is no phrase stays as it is."""

    code: str = "en"
    translations: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __call__(self, text: str) -> str:
        if not (isinstance(text, Phrase) and self.translations):
            return text
        values = {
            name: self(value) if isinstance(value, Phrase) else value
            for name, value in text.values.items()
        }
        return _filled(self.translations.get(text.message, text.message), values)


ENGLISH = Language()


def _filled(message: str, values: Mapping[str, object]) -> str:
    # A message without values may be a plant's own word, such as an ink's name, with any braces.
    return message.format_map(values) if values else message
