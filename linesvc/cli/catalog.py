"""`linesvc catalog`: a file in which a plant corrects a translation, or makes its own."""

from pathlib import Path

import click
from babel.messages.catalog import Catalog
from babel.messages.pofile import write_po

from linesvc.cli import _options
from linesvc.domain.errors import ConfigError
from linesvc.files.atomic import replacing
from linesvc.files.catalogs import SHIPPED, load_language

_HEADER = """\
# Translate each msgstr, and leave each msgid as it is. Keep whatever stands in {braces}.
# Where a msgstr is empty or its entry is deleted, linesvc uses its own words."""


@click.command()
@click.option(
    "--language",
    type=click.Choice(SHIPPED, case_sensitive=False),
    help="Start from our translation. Without it, every translation is empty.",
)
@click.option("--out", type=_options.PATH, required=True, help="The .po file to write.")
def command(language: str | None, out: Path) -> None:
    """Write every message that operators read, for you to translate or correct."""
    if out.exists():
        raise ConfigError(f"--out {out}: it exists already, and may hold your translations")
    catalog = Catalog(locale=language, project="linesvc", header_comment=_HEADER, fuzzy=False)
    # Each of our catalogs has every message.
    for message, translation in load_language(language or SHIPPED[0]).translations.items():
        catalog.add(message, translation if language else "").flags.clear()
    with replacing(out) as draft, draft.open("wb") as file:
        write_po(file, catalog, width=0)
    click.echo(f"Wrote {len(catalog)} messages to {out}. Name it in station.language_file.")
