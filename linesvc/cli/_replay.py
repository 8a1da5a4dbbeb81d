"""A tire that would get another verdict, as `replay` and `apply` show it."""

from collections import Counter

from linesvc.quality.record_words import local_time
from linesvc.quality.replay import Basis, Replayed

_MEANINGS = {
    Basis.FRAME: "inspected again from the whole frame",
    Basis.PATCHES: "graded again from the mark patches, with the stored surface score and light",
    Basis.PATCHES_SURFACE_UNTESTED: "marks only: no frame was kept to try this model on",
    Basis.STATION_FAULT: "not replayed: uninspected through a fault of the station",
    Basis.NO_EVIDENCE: "not replayed: the pictures have expired or were never written",
    Basis.DAMAGED_EVIDENCE: "not replayed: the pictures cannot be read",
    Basis.NOT_REPLAYABLE: "not replayable: this release cannot judge them as on their day",
}


def describe_bases(bases: Counter[Basis]) -> list[str]:
    return [f"{bases[basis]:>9,}  {words}" for basis, words in _MEANINGS.items() if bases[basis]]


def change_fields(change: Replayed) -> dict[str, object]:
    record, was, now = change.record, change.record.answer, change.judgment
    assert now is not None
    return {
        "barcode": record.tire.barcode,
        "product": record.product_code,
        "result_id": record.result_id,
        "created_at": record.created_at.isoformat(),
        "was": was.verdict,
        "was_reasons": was.reasons,
        "verdict": now.verdict,
        "reasons": now.reasons,
        "summary": now.summary,
        "basis": change.basis,
    }


def describe_change(change: Replayed) -> str:
    record, now = change.record, change.judgment
    assert now is not None
    when, verdicts = local_time(record.created_at)[:19], f"{record.answer.verdict} -> {now.verdict}"
    flag = " (a challenge tire)" if record.challenge else ""
    return f"{when}  {record.tire.barcode}  {verdicts}  {now.summary}{flag}"
