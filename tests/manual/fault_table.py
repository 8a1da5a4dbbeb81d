"""Rewrites the table that ends docs/operators.md from the catalogue of faults."""

from pathlib import Path

from linesvc.domain.faults import CATALOGUE

PAGE = Path(__file__).parents[2] / "docs/operators.md"
HEAD = "| Code | At the PLC | What happened | What it does to tires | What to do |\n"
# The page says these once, above the table.
SHORTER = {
    "Tires are diverted uninspected.": "Diverts all",
    "That tire is diverted uninspected.": "Diverts that one",
    " After changing a key, restart the service.": "",
}


def with_current_table(guide):
    rows = (
        f"| {fault.code} | {fault.number} | {fault.summary} | {fault.effect} | {fault.action} |\n"
        for fault in CATALOGUE
    )
    table = "".join(rows)
    for words, shorter in SHORTER.items():
        table = table.replace(words, shorter)
    return guide.partition(HEAD)[0] + HEAD + "| --- " * 5 + "|\n" + table


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text()))
