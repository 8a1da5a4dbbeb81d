"""Lets a person accept what a repair has left on a tire, and lets the station know of it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from linesvc.app.signature import Signature
from linesvc.config import Settings
from linesvc.domain.acceptance import Acceptance
from linesvc.domain.decision import defects_of
from linesvc.domain.errors import InputError
from linesvc.domain.expectation import Expectation
from linesvc.domain.repairs import acceptable_spots, landmarks_of
from linesvc.domain.values import Record, Verdict
from linesvc.records.acceptances import Acceptances
from linesvc.records.history import StoredRecord, open_history
from linesvc.records.versions import VersionStore

_ATTEMPTS = 20

_LookUp = Callable[[str], Expectation]


def with_acceptances(look_up: _LookUp, acceptances: Acceptances) -> _LookUp:
    acceptances.of("")  # Now, so that no tire waits while years of them are read.
    return lambda barcode: replace(look_up(barcode), accepted=acceptances.of(barcode))


def last_judged(settings: Settings, barcode: str) -> StoredRecord:
    """The latest attempt that says anything of the tire. Raises `InputError`."""
    with open_history(settings.station.data_dir) as history:
        for attempt in reversed(history.of_typed(barcode, _ATTEMPTS)):
            if attempt.record.judgment.verdict is not Verdict.UNINSPECTED:
                return attempt
    raise InputError(f"this station has judged no tire with the barcode {barcode}")


def proposed(settings: Settings, record: Record, signature: Signature) -> Acceptance:
    """All that this attempt was rejected for. Raises `InputError` if that cannot be accepted."""
    findings, expectation, barcode = record.findings, record.expectation, record.tire.barcode
    if not (findings and expectation and record.judgment.verdict is Verdict.REJECT):
        raise InputError(f"{barcode} was not rejected at its latest inspection")
    if not (kept := VersionStore(settings.station.data_dir).behind(record)):
        raise InputError(f"the version that judged {barcode} is not kept. Send the tire again")
    criteria = kept[1].for_product(record.product_code)
    defects = defects_of(findings, expectation, criteria.recipe, criteria.surface)
    try:
        spots = acceptable_spots(findings, defects)
    except InputError as error:
        raise InputError(f"{barcode} cannot be accepted: {error}") from None
    return Acceptance(
        time=datetime.now(UTC),
        **vars(signature),
        barcode=barcode,
        result_id=record.result_id,
        words=record.judgment.summary,
        findings=spots,
        landmarks=landmarks_of(findings, defects),
    )


def accept(settings: Settings, record: Record, signature: Signature) -> Acceptance:
    return _added(settings, proposed(settings, record, signature))


def withdraw(settings: Settings, barcode: str, signature: Signature) -> Acceptance:
    if not (standing := Acceptances(settings.station.data_dir).of(barcode)):
        raise InputError(f"nothing is accepted for the barcode {barcode}")
    undone = replace(standing, **vars(signature), time=datetime.now(UTC), findings=(), landmarks=())
    return _added(settings, undone)


def _added(settings: Settings, new: Acceptance) -> Acceptance:
    """After all that is on record for its barcode, even if the PC's clock has been set back."""
    log = Acceptances(settings.station.data_dir)
    earlier = (each.time for each in log.all() if each.barcode == new.barcode)
    new = replace(new, time=max([new.time, *(time + timedelta(seconds=1) for time in earlier)]))
    log.add(new)
    return new
