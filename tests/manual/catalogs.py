"""python -m tests.manual.catalogs: updates the catalogs, and writes the operator's guides anew.

A new message gets an empty translation in each catalog, and is listed. Fill those in, and run
this again.
"""

import ast
import re
from functools import cache
from pathlib import Path

import jinja2
from babel.messages.catalog import Catalog
from babel.messages.pofile import write_po

from linesvc.domain.expectation import Side
from linesvc.domain.faults import CATALOGUE
from linesvc.domain.findings import LEVEL_NAMES, Flaw
from linesvc.domain.recipe import UNKNOWN_COLOR, Recipe
from linesvc.domain.surface import DefectKind, SurfaceMode, SurfaceState
from linesvc.domain.values import Reason, Verdict
from linesvc.domain.wording import spoken
from linesvc.files.catalogs import FOLDER, SHIPPED, load_language, read_catalog
from linesvc.records.versions import TABLE_SAVED
from tests.manual import operators_guide

SOURCE = Path(__file__).parents[2] / "linesvc"
_HEADER = """\
# The operator's words of linesvc. These translations are machine-made: no native speaker has
# checked them. To correct one at a plant, see docs/languages.md.
msgid ""
msgstr ""
"Language: {code}\\n"
"Content-Type: text/plain; charset=utf-8\\n"

"""
_OTHER_INKS = ("blue", "green", "orange", "pink", "purple")  # That plants often add.


@cache
def messages():
    """Every message, with where it is first said."""
    found = {}
    for path in sorted(SOURCE.rglob("*")):
        if path.suffix in _READERS:
            for message in _READERS[path.suffix](path.read_text("utf-8")):
                found.setdefault(message, path.relative_to(SOURCE).as_posix())
    for place, words in _said_from_tables().items():
        for message in filter(None, words):
            found.setdefault(str(message), place)
    return found


def _in_python(text):
    if not re.search(r"domain\.phrases import|class Phrase\b", text):
        return []  # Its `say`, if it has one, is another.
    calls = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call))
    said = [call.args[0] for call in calls if getattr(call.func, "id", "") == "say"]
    said.sort(key=lambda node: (node.lineno, node.col_offset))
    return [node.value for node in said if isinstance(node, ast.Constant)]


def _in_template(text):
    calls = jinja2.Environment().parse(text).find_all(jinja2.nodes.Call)
    said = [call.args[0] for call in calls if getattr(call.node, "name", "") == "say"]
    return [node.value for node in said if isinstance(node, jinja2.nodes.Const)]


_READERS = {".py": _in_python, ".html": _in_template}


def _said_from_tables():
    """What reaches `say` in a variable."""
    codes = (*Verdict, *Reason, *Flaw, *DefectKind, *SurfaceState, *SurfaceMode, *Side)
    of_marks = (reason.removeprefix("mark_") for reason in Reason)
    return {
        "domain/faults.py": [
            words
            for fault in CATALOGUE
            for words in (fault.summary, fault.effect, fault.action, fault.remedy)
        ],
        "domain/wording.py": [*map(spoken, (*codes, *of_marks)), *LEVEL_NAMES.values()],
        "records/versions.py": [TABLE_SAVED],
        "domain/recipe.py": [*Recipe().inks, *_OTHER_INKS, UNKNOWN_COLOR],
    }


def write_catalog(code, translations):
    """It has no dates and no line numbers, so it changes only when its words do."""
    catalog = Catalog()
    for message, place in messages().items():
        catalog.add(message, translations.get(message, ""), [(place, None)]).flags.clear()
    with (FOLDER / f"{code}.po").open("wb") as file:
        file.write(_HEADER.format(code=code).encode())
        write_po(file, catalog, width=0, omit_header=True)


def main():
    for code in SHIPPED:
        write_catalog(code, known := read_catalog(FOLDER / f"{code}.po"))
        for message in messages():
            if message not in known:
                print(f"{code}.po lacks: {message}")
    for language in map(load_language, ("en", *SHIPPED)):
        (page := operators_guide.page_of(language)).parent.mkdir(exist_ok=True)
        page.write_text(operators_guide.text_of(language), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
