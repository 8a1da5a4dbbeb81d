"""Rewrites the table that ends docs/operators.md from the catalogue of faults."""

from pathlib import Path

from linesvc.domain.faults import CATALOGUE

PAGE = Path(__file__).parents[2] / "docs/operators.md"
HEAD = "| Code | At the PLC | What happened | What it does to tires | What to do |\n"


def with_current_table(guide):
    rows = (
        f"| {fault.code} | {fault.number} | {fault.summary} | {fault.effect} | {fault.action} |\n"
        for fault in CATALOGUE
    )
    return guide.partition(HEAD)[0] + HEAD + "| --- " * 5 + "|\n" + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text()))
