"""The manual leads nowhere that is gone, and leaves out nothing that a user can type."""

import re
from pathlib import Path

import click
import pytest

from linesvc.cli import main

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md"]
COMMANDS = main.list_commands(click.Context(main))
_FENCED = re.compile(r"^ *```.*?```", re.DOTALL | re.MULTILINE)


def read(page):
    return page.read_text(encoding="utf-8")


def links(page):
    """Yield the file and the anchor of each link inside the project."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", _FENCED.sub("", read(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", _FENCED.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def options(name):
    command = main.get_command(click.Context(main), name)
    return {flag for each in command.params for flag in each.opts if flag.startswith("--")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path)


def test_the_readme_leads_to_every_page():
    assert {path for path, _ in links(MANUAL[0])} >= set(PAGES[1:])


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_options_are_in_the_manual(name):
    """An option counts only on a page that names its command."""
    naming = re.compile(rf"(linesvc |`){name}[ `\n]")
    text = "".join(filter(naming.search, map(read, MANUAL)))
    assert text
    # The README says once what --json does, and the config's page what a config is.
    assert not options(name) - {"--json", "--config", *re.findall(r"--[\w-]+", text)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_shown_exist_with_their_options(page):
    code = "\n".join(re.findall(r"```.*?```|`[^`]+`", read(page), re.DOTALL))
    for name, rest in re.findall(r"\blinesvc (\w+)([^`\n&#]*)", code):
        assert name in COMMANDS
        assert set(re.findall(r"--[\w-]+", rest)) <= options(name)


def test_the_developers_page_names_files_that_exist():
    paths = re.findall(r"`([\w.]+/[\w./]*)`", read(ROOT / "docs/architecture.md"))
    assert paths
    assert not [p for p in paths if not ((ROOT / p).exists() or (ROOT / "linesvc" / p).exists())]
