"""Puts a stored verdict into today's language.

A record's summary is plain English, as it was sent to other systems. The record also holds all
that the summary was made from, so the decision can word it again, whichever release stored it.
"""

from linesvc.config import Settings
from linesvc.domain import decision
from linesvc.domain.findings import Mark
from linesvc.domain.phrases import joined, say
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import NewMold, SurfacePolicy
from linesvc.domain.surface_wording import describe_surface
from linesvc.domain.values import Record, Verdict
from linesvc.domain.wording import describe_mark, describe_reasons, headline
from linesvc.records.versions import VersionStore


class Reteller:
    """With nothing to translate, the stored words stand."""

    def __init__(self, settings: Settings) -> None:
        self._translates = bool(settings.station.catalog.translations)
        self._versions = VersionStore(settings.station.data_dir)
        self._recipe, self._recipe_id = settings.recipe, settings.recipe.id

    def summary(self, record: Record) -> str:
        answer = record.answer
        if not self._translates or answer.verdict is Verdict.UNINSPECTED:
            return headline(record)
        return headline(record, self._judged_again(record) or _from_reasons(record))

    def complaint(self, record: Record, mark: Mark, stored: str) -> str:
        """What the verdict held against one mark."""
        if not self._translates:
            return stored
        recipe, findings, expectation = self._recipe_of(record), record.findings, record.expectation
        if not (recipe and findings and expectation):
            return describe_mark(mark)
        defects = decision.mark_defects(findings.marks, expectation, recipe)
        held = (defect.words for defect in defects if mark in defect.marks)
        return joined("; ", held) or describe_mark(mark)

    def _judged_again(self, record: Record) -> str | None:
        """None unless today's rules give the very same answer: the record is what counts."""
        recipe, findings, expectation = self._recipe_of(record), record.findings, record.expectation
        if not (recipe and findings and expectation):
            return None
        # A tire of a new mold has a verdict only if such tires were released.
        policy = SurfacePolicy(mode=record.surface_mode, new_mold=NewMold.RELEASE)
        if surface := findings.surface:
            applied = {"sensitivity": surface.sensitivity, "min_coverage": surface.min_coverage}
            policy = policy.model_copy(update=applied)
        again, answer = decision.judge(findings, expectation, recipe, policy), record.answer
        same = (again.verdict, again.reasons) == (answer.verdict, answer.reasons)
        return again.summary if same else None

    def _recipe_of(self, record: Record) -> Recipe | None:
        """Only the one that judged the tire, or a limit would be misquoted."""
        if kept := self._versions.behind(record):
            return kept[1].recipe.for_product(record.product_code)
        unchanged = record.versions.recipe == self._recipe_id
        return self._recipe.for_product(record.product_code) if unchanged else None


def _from_reasons(record: Record) -> str:
    """The reasons and the measurements, without the limits."""
    findings, reasons = record.findings, record.answer.reasons
    marks = [describe_mark(mark) for mark in (findings.marks if findings else ())]
    surface = describe_surface(findings.surface if findings else None, record.surface_mode)
    found = joined(", ", [*(marks or [say("no marks")]), surface])
    return joined(": ", [describe_reasons(reasons), found]) if reasons else found
