"""Gathers the passes of a repeatability study, from records or from pictures."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mode

from linesvc.domain.decision import judge
from linesvc.domain.errors import InputError
from linesvc.domain.expectation import Expectation, ExpectedMark
from linesvc.domain.findings import Findings
from linesvc.domain.period import Period
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe, Shape
from linesvc.domain.surface import SurfaceMode, SurfacePolicy
from linesvc.domain.values import Record
from linesvc.files.pictures import pictures_in, read_frame
from linesvc.quality.repeatability import Pass
from linesvc.records.history import History
from linesvc.vision.inspector import Inspector
from linesvc.vision.surface.model import SurfaceModel

MOST_RECORDS = 50_000


def passes_on_record(
    history: History, barcodes: Sequence[str], period: Period, recipe_of: Callable[[Record], Recipe]
) -> dict[str, list[Pass]]:
    """Of these tires or, if none is named, of every tire that came twice in the period."""
    tires: dict[str, list[Record]] = defaultdict(list)
    for typed in barcodes:
        records = [a.record for a in history.of_typed(typed) if a.record.created_at in period]
        if not records:
            raise InputError(f"no record of barcode {typed!r} in this period")
        tires[records[0].tire.barcode] = records
    if not barcodes:
        if (count := history.count(period)) > MOST_RECORDS:
            raise InputError(
                f"{count:,} records in this period, and the limit is {MOST_RECORDS:,}; "
                "shorten it, or name the barcodes"
            )
        for attempt in history.during(period):
            tires[attempt.record.tire.barcode].append(attempt.record)
        tires = {barcode: its for barcode, its in tires.items() if barcode and its[1:]}
    return {
        barcode: [
            Pass(r.answer.verdict, r.findings, recipe_of(r), r.simulated, r.versions) for r in its
        ]
        for barcode, its in tires.items()
    }


def passes_in_pictures(
    folder: Path,
    recipe: Recipe,
    model: SurfaceModel | None,
    policy: SurfacePolicy,
    progress: Progress,
) -> dict[str, list[Pass]]:
    """Each folder's pictures are of one tire, which should carry the marks that most show."""
    if not (paths := pictures_in(folder)):
        raise InputError(f"{folder}: no PNG, JPEG, BMP or TIFF pictures")
    if model is None:
        policy = policy.model_copy(update={"mode": SurfaceMode.OFF})
    inspector = Inspector(recipe, model, policy)
    tires: dict[str, list[tuple[Findings, bool]]] = defaultdict(list)
    for done, path in enumerate(paths, 1):
        frame = read_frame(path)
        tires[str(path.parent)].append((inspector.inspect(frame), frame.simulated))
        progress("Inspecting", done, len(paths))
    passes = {}
    for tire, seen in tires.items():
        usual = Expectation("", mode(_marks(findings, recipe) for findings, _ in seen))
        passes[tire] = [
            Pass(judge(findings, usual, recipe, policy).verdict, findings, recipe, simulated)
            for findings, simulated in seen
        ]
    return passes


def _marks(findings: Findings, recipe: Recipe) -> tuple[ExpectedMark, ...]:
    known = (m for m in findings.marks if m.color in recipe.inks and m.shape is not Shape.UNKNOWN)
    return tuple(ExpectedMark(*stamp) for stamp in sorted((m.color, m.shape) for m in known))
