"""python -m tests.manual.catalogs: writes the operator's guide anew."""

from linesvc.domain.phrases import ENGLISH
from tests.manual import operators_guide

if __name__ == "__main__":
    operators_guide.page_of(ENGLISH).write_text(operators_guide.text_of(ENGLISH), "utf-8")
