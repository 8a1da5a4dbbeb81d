"""Reads gettext catalogs as they are edited, so that nothing has to be compiled."""

import io
import re
import string
from pathlib import Path

from babel.messages.pofile import PoFileError, read_po

from linesvc.domain.errors import ConfigError
from linesvc.domain.phrases import Language
from linesvc.domain.text import printable

FOLDER = Path(__file__).parents[1] / "locales"
SHIPPED = tuple(sorted(path.stem for path in FOLDER.glob("*.po")))
_LINE = re.compile(r'|#.*|(msg\S+\s+)?"([^"\\]|\\.)*"')


def base_of(code: str) -> str:
    """The language without its region: "es" of "es_MX"."""
    return code.partition("_")[0]


def load_language(code: str, own_file: Path | None = None) -> Language:
    """The plant's own catalog comes before ours. Raises `ConfigError`."""
    ours = read_catalog(FOLDER / f"{base_of(code)}.po") if base_of(code) in SHIPPED else {}
    return Language(code, ours | (read_catalog(own_file) if own_file else {}))


def read_catalog(path: Path) -> dict[str, str]:
    """Its translations, less those that are empty or marked as fuzzy. Raises `ConfigError`."""
    try:
        text = path.read_text("utf-8-sig")
        _check_lines(path, text)
        catalog = read_po(io.StringIO(text), abort_invalid=True)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError(f"{path}: not UTF-8 text; save the .po file as UTF-8") from None
    except PoFileError as error:
        raise _malformed(path, error.lineno + 1, str(error.line)) from None
    except (ValueError, LookupError) as error:
        raise ConfigError(f"{path}: its header cannot be read: {error}") from None
    translations = {}
    for entry in catalog:
        message, translation = entry.id, entry.string
        if not (isinstance(message, str) and isinstance(translation, str)):
            raise ConfigError(f"{path}, line {entry.lineno}: linesvc has no plural forms")
        if not (message and translation) or entry.fuzzy:
            continue
        if (wanted := placeholders(message)) != placeholders(translation):
            names = " and ".join(sorted(wanted)) or "nothing"
            raise ConfigError(
                f"{path}, line {entry.lineno}: the translation must have {names} in braces, "
                "exactly as its msgid has"
            )
        translations[message] = translation
    return translations


def _check_lines(path: Path, text: str) -> None:
    """Babel takes any first and last character for the quotes, and would drop letters."""
    for number, line in enumerate(text.split("\n"), 1):
        if not _LINE.fullmatch(line.strip()):
            raise _malformed(path, number, line)


def _malformed(path: Path, number: int, line: str) -> ConfigError:
    return ConfigError(f"{path}, line {number}: not gettext's form: {printable(line)[:80]}")


def placeholders(text: str) -> set[str]:
    """Each with its format, such as "{size:.1f}". A stray brace counts as one."""
    try:
        fields = list(string.Formatter().parse(text))
    except ValueError:
        return {"{"}
    return {
        "{" + name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "") + "}"
        for _, name, spec, conversion in fields
        if name is not None
    }
