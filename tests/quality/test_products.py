"""Reports and warnings by product, and without challenge tires."""

import random

from linesvc.domain.period import Period
from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Challenge, Reason, Verdict
from linesvc.quality.drift import DriftWatch
from linesvc.records.history import open_history
from tests.quality.samples import HOSTILE, Site, mark, record, words
from tests.quality.test_report import report


def test_a_report_goes_by_product_and_lists_challenges_apart(tmp_path):
    site = Site(tmp_path, "challenge.tires.77.verdict = 'PASS'\n")
    missed = Challenge(Verdict.REJECT, (Reason.MARK_FADED,), record().judgment)
    site.save(record("1"), record("1", "REJECT"), record("2"), record(HOSTILE[0]))
    site.save(record("66", "UNINSPECTED", challenge=missed))
    page = report(site)
    assert "<img" not in page
    for expected in (
        "4 tires 75.00% yield 3 passed 1 rejected 0 uninspected",
        "P1 Most rejects: mark incomplete (1) 1 1 0 50.00% P2 1 0 0 100.00%",
        "gave a challenge tire the wrong answer",
        "66 REJECT (mark faded) PASS WRONG",
        "77 PASS \N{EN DASH} not sent",
    ):
        assert expected in words(page)
    assert "2 tires 50.00% yield" in words(report(site, "--product", "P1"))
    with open_history(site.data_dir) as history:
        assert list(history.verdicts(Period()).values()) == [3, 1, 0]


def test_wear_is_watched_by_product_and_against_its_own_limit():
    recipe = Recipe.model_validate({"products": {"P1": {"marks": {"circle_above": 80}}}})
    watch, rng = DriftWatch(recipe), random.Random(0)

    def run(barcode, level):
        tires = (record(barcode, marks=(mark(rng.gauss(level, 0.3)),)) for _ in range(100))
        return [watch.observe(tire) for tire in tires][-1]

    assert not run("2", 99)
    assert not run("1", 92)  # Among the others' marks, this would be a drop.
    watch.use(Recipe.model_validate({"products": {"P1": {"marks": {"circle_above": 92}}}}))
    (warning,) = run("1", 92.3)
    assert "red circle of P1" in warning.detail and "over 92%" in warning.detail
