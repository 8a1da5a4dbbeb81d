"""The surface check's result in words, the same wherever people read it."""

from linesvc.domain.phrases import all_of, joined, remarked, say
from linesvc.domain.surface import Region, Surface, SurfaceMode, SurfaceState
from linesvc.domain.wording import spoken

_MOST_NAMED = 3
_STATE_WORDS = {
    SurfaceState.OK: say("surface ok"),
    SurfaceState.DEFECT: say("surface defect"),
    SurfaceState.UNCHECKED: say("surface not checked"),
}


def describe_state(state: SurfaceState) -> str:
    return _STATE_WORDS[state]


def describe_region(region: Region) -> str:
    kind, size_mm = spoken(region.kind), region.size_mm
    if size_mm is None:
        return kind
    return say(
        "{kind}, {size:.0f} mm, at {hour} o'clock", kind=kind, size=size_mm, hour=region.clock
    )


def describe_coverage(surface: Surface | None) -> str:
    # Rounded down, so that a tire just under the limit never reads as above it.
    return say("{percent:g}% seen", percent=(surface.coverage if surface else 0) * 1000 // 1 / 10)


def describe_shape(surface: Surface) -> str:
    return say("shape seen") if surface.shape_seen else say("blisters not covered")


def describe_score(surface: Surface) -> str:
    return say("score {score:.2f}, limit {limit:.2f}", score=surface.score, limit=surface.threshold)


def describe_measures(surface: Surface) -> str:
    parts = [
        say("score {score:.2f} (limit {limit:.2f})", score=surface.score, limit=surface.threshold),
        describe_coverage(surface),
        describe_shape(surface),
    ]
    if surface.mold or surface.new_mold:
        parts.append(say("new mold") if surface.new_mold else say("mold {name}", name=surface.mold))
    if not surface.sharp:
        parts.append(say("out of focus"))
    if surface.outdated_model:
        parts.append(say("old model: train it anew"))
    return joined(", ", parts)


def describe_surface(surface: Surface | None, mode: SurfaceMode = SurfaceMode.ENFORCE) -> str:
    """As it stands in the operator's line."""
    state = surface.state if surface else SurfaceState.UNCHECKED
    words = describe_state(state)
    if surface and state is SurfaceState.UNCHECKED:
        words = _with_cause(words, surface)
    if surface and surface.defective:
        named = [describe_region(region) for region in _one_an_hour(surface)[:_MOST_NAMED]]
        if unnamed := len(surface.regions) - len(named):
            named.append(say("{count} more", count=unnamed))
        words = joined(": ", [words, all_of(named)]) if named else words
        words = remarked(words, describe_score(surface))
        words = remarked(words, say("new mold")) if surface.new_mold else words
    return words if mode is SurfaceMode.ENFORCE else remarked(words, say("not enforced"))


def _one_an_hour(surface: Surface) -> list[Region]:
    """The largest region at each hour of the clock: one blot often makes several."""
    by_hour: dict[int | None, list[Region]] = {}
    for region in surface.regions:
        by_hour.setdefault(region.clock, []).append(region)
    return [max(regions, key=lambda each: each.size_mm or 0) for regions in by_hour.values()]


def _with_cause(words: str, surface: Surface) -> str:
    if not surface.sharp:
        return joined(": ", [words, say("out of focus")])
    if surface.coverage < surface.min_coverage:
        return remarked(words, describe_coverage(surface))
    if surface.outdated_model:
        return joined(": ", [words, say("old model")])
    return joined(": ", [words, say("new mold")]) if surface.only_lacks_a_mold else words
