"""A stored attempt in words, the same in the terminal, on the status page and in the report."""

from collections.abc import Callable
from datetime import datetime

from linesvc.domain.expectation import Expectation
from linesvc.domain.findings import Mark
from linesvc.domain.phrases import joined, remarked, say
from linesvc.domain.surface import SurfaceMode, SurfaceState
from linesvc.domain.surface_wording import (
    describe_coverage,
    describe_region,
    describe_score,
    describe_shape,
)
from linesvc.domain.text import printable
from linesvc.domain.tire_size import bead_ratio_error
from linesvc.domain.values import Record
from linesvc.domain.wording import (
    describe_flaws,
    describe_mark,
    describe_reasons,
    describe_route,
    label_of,
    name_of,
    spoken,
)
from linesvc.quality.places import describe_place
from linesvc.quality.signed import describe_acceptance, describe_signer
from linesvc.records.history import StoredRecord
from linesvc.records.outbox import Report
from linesvc.records.versions import Change

_LINK_NAMES = {
    "plc": say("PLC"),
    "mes": "MES",
    "mqtt": "MQTT",
    "opcua": "OPC UA",
    "camera": say("Camera"),
    "strobe": say("Strobe"),
    "disk": say("Disk"),
}


def local_time(moment: datetime) -> str:
    return moment.astimezone().isoformat(" ", "seconds")


def duration(seconds: float) -> str:
    """In its two largest units."""
    minutes, rest_s = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    parts = [
        (days, say("{count} d", count=days)),
        (hours, say("{count} h", count=hours)),
        (minutes, say("{count} min", count=minutes)),
        (rest_s, say("{count} s", count=rest_s)),
    ]
    for first, (count, _) in enumerate(parts):
        if count:
            return joined(" ", (words for count, words in parts[first : first + 2] if count))
    return parts[-1][1]


def name_of_link(key: str) -> str:
    return _LINK_NAMES.get(key, key.capitalize())


def describe_measures(mark: Mark) -> str:
    """All but its completeness, which `describe_mark` gives as the verdict and the picture do."""
    return say(
        "wear level {level} of 5, {size:.1f} mm, contrast {contrast:.2f}",
        level=mark.level,
        size=mark.size_mm,
        contrast=mark.contrast,
    )


def describe_version(change: Change) -> str:
    signed = f", by {describe_signer(change.by, change.user)}" if change.by else ""
    former = f" (version {change.first_number} before a restore)" if change.first_number else ""
    return f"Version {change.version}{former}, {local_time(change.time)}{signed}: {change.reason}"


FILTERS: dict[str, Callable[..., str]] = {
    "clock": lambda moment, form="%H:%M:%S": moment.astimezone().strftime(form),
    "duration": duration,
    "label": label_of,
    "link": name_of_link,
    "local_time": local_time,
    "number": "{:,.0f}".format,
    "printable": printable,
    "route": describe_route,
    "spoken": spoken,
}


def facts(attempt: StoredRecord) -> dict[str, list[str]]:
    """Headings, each with its lines. The lines hold outside text, not yet escaped."""
    record = attempt.record
    accepted = record.expectation and record.expectation.accepted
    return {
        say("Reasons"): [describe_reasons(record.judgment.reasons) or say("none")],
        say("Expected"): [_expected(record.expectation)],
        say("Found"): _found(record),
        say("Surface"): _surface(record),
        **({say("Repair"): [describe_acceptance(accepted)]} if accepted else {}),
        say("Route"): _route(record),
        **_reports(attempt),
        say("Station"): [_station(record)],
        say("Versions"): [_versions(record)],
        say("Result ID"): [record.result_id],
    }


def _expected(expectation: Expectation | None) -> str:
    if expectation is None:
        return say("not known")
    parts = [name_of(mark) for mark in expectation.marks] or [say("no marks")]
    if expectation.angle_deg is not None:
        parts.append(say("{angle:.0f} degrees apart", angle=expectation.angle_deg))
    if expectation.size:
        parts.append(_across(expectation.size.outer_diameter_mm))
    words, code = joined(", ", parts), expectation.product_code
    return remarked(words, say("product {code}", code=code)) if code else words


def _across(diameter_mm: float) -> str:
    return say("tire {diameter:.0f} mm across", diameter=diameter_mm)


def _found(record: Record) -> list[str]:
    if record.findings is None or any(shot.trouble for shot in record.findings.shots):
        return [say("nothing: no picture was analyzed")]
    if record.findings.tire is None:
        return [say("no tire")]
    marks = [_mark(mark) for mark in record.findings.marks] or [say("no marks")]
    tire, size = record.findings.tire, record.expectation and record.expectation.size
    ratio = [say("bead ratio {ratio:+z.1%}", ratio=bead_ratio_error(tire, size))] if size else []
    return [*marks, joined(", ", [_across(tire.diameter_mm), *ratio])]


def _mark(mark: Mark) -> str:
    bearing = say("at {angle:.0f} degrees", angle=mark.bearing_deg)
    words = joined(", ", [describe_mark(mark), describe_measures(mark), bearing])
    return joined(": ", [words, describe_flaws(mark)]) if mark.flaws else words


def _surface(record: Record) -> list[str]:
    findings, state = record.findings, record.surface_state
    if not (findings and (surface := findings.surface)):
        return [spoken(state)]
    if state is SurfaceState.UNCHECKED:
        too_little = surface.state is SurfaceState.UNCHECKED
        cause = describe_coverage(surface) if too_little else say("an unfit picture")
        return [joined(": ", [spoken(state), cause])]
    parts = [
        remarked(spoken(state), describe_score(surface)),
        describe_coverage(surface),
        describe_shape(surface),
        say("new mold")
        if surface.new_mold
        else surface.mold and say("mold {name}", name=surface.mold_name or surface.mold),
        "" if record.surface_mode is SurfaceMode.ENFORCE else say("not enforced"),
    ]
    defects = (
        joined(": ", [describe_region(region), describe_place(region, findings)])
        for region in surface.regions
    )
    return [joined(", ", filter(None, parts)), *defects]


def _route(record: Record) -> list[str]:
    lines = [describe_route(record.route, record.judgment.verdict)]
    if before := record.released_before:
        lines.append(say("this barcode was already released {time}", time=local_time(before)))
    return lines


def _station(record: Record) -> str:
    parts = [record.station]
    if record.side:
        parts.append(say("{side} sidewall", side=spoken(record.side)))
    parts.append(say("tire number {number}", number=record.tire.number))
    if record.latency_ms is not None:
        parts.append(say("answered {time:.0f} ms after the beam", time=record.latency_ms))
    return joined(", ", parts)


def _versions(record: Record) -> str:
    versions = record.versions
    words = say(
        "linesvc {release}, recipe {recipe}, model {model}",
        release=versions.software,
        recipe=versions.recipe,
        model=versions.model or say("none"),
    )
    number = versions.criteria
    return remarked(words, say("version {number}", number=number)) if number else words


def _reports(attempt: StoredRecord) -> dict[str, list[str]]:
    if attempt.reports is None:
        return {say("Reports"): [say("unknown: the outbox is damaged")]}
    return {
        say("{system} report", system=name_of_link(destination)): [_delivery(report)]
        for destination, report in attempt.reports.items()
    } or {say("Reports"): [say("none owed: the record is kept on this PC")]}


def _delivery(report: Report) -> str:
    if report.refusal is not None:
        return say("refused: {cause}", cause=report.refusal)
    if report.delivered_at is None:
        return say("waiting to be sent")
    when = local_time(report.delivered_at)
    if report.state == "waiting":
        return say("a correction is waiting to be sent (the first report went {time})", time=when)
    return say("delivered {time}", time=when)
