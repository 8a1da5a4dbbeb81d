"""A tire that would get another verdict, as `replay` and `apply` show it."""

from linesvc.quality.record_words import local_time
from linesvc.quality.replay import Replayed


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
