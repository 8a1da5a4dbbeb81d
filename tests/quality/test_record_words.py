from dataclasses import replace

from linesvc.domain.findings import Findings, LampTrouble, Shot
from linesvc.quality.record_words import facts
from linesvc.records.history import StoredRecord
from tests import samples


def found(*shots):
    record = replace(samples.record(), findings=Findings(samples.LIGHT, None, shots=shots))
    return facts(StoredRecord(1, record, {}))["Found"]


def test_a_burst_with_a_dark_light_does_not_claim_an_empty_belt():
    assert found() == ["no tire"]
    assert found(Shot(0.1), Shot(0, trouble=LampTrouble.DARK)) == [
        "nothing: no picture was analyzed"
    ]
