"""The surface check's result in words, the same wherever people read it."""

from linesvc.domain.surface import Region, Surface, SurfaceMode, SurfaceState

_MOST_NAMED = 3


def describe_region(region: Region) -> str:
    if region.size_mm is None:
        return str(region.kind)
    return f"{region.kind}, {region.size_mm:.0f} mm, at {region.clock} o'clock"


def describe_coverage(surface: Surface | None) -> str:
    # Rounded down, so that a tire just under the limit never reads as above it.
    return f"{(surface.coverage if surface else 0) * 1000 // 1 / 10:g}% seen"


def describe_measures(surface: Surface) -> str:
    parts = [
        f"score {surface.score:.2f} (limit {surface.threshold:.2f})",
        describe_coverage(surface),
    ]
    if surface.mold or surface.new_mold:
        parts.append("new mold" if surface.new_mold else f"mold {surface.mold}")
    if not surface.sharp:
        parts.append("out of focus")
    if surface.outdated_model:
        parts.append("old model: train it anew")
    return ", ".join(parts)


def describe_surface(surface: Surface | None, mode: SurfaceMode = SurfaceMode.ENFORCE) -> str:
    """As it stands in the operator's line."""
    state = surface.state if surface else SurfaceState.UNCHECKED
    words = f"surface {state}"
    if surface and state is SurfaceState.UNCHECKED:
        words += _why_unchecked(surface)
    if surface and surface.defective:
        named = [describe_region(region) for region in surface.regions[:_MOST_NAMED]]
        if unnamed := len(surface.regions[_MOST_NAMED:]):
            named.append(f"{unnamed} more")
        words += f": {' and '.join(named)}" if named else ""
        words += f" (score {surface.score:.2f}, limit {surface.threshold:.2f})"
        words += " (new mold)" if surface.new_mold else ""
    return words if mode is SurfaceMode.ENFORCE else f"{words} (not enforced)"


def _why_unchecked(surface: Surface) -> str:
    if not surface.sharp:
        return ": out of focus"
    if surface.coverage < surface.min_coverage:
        return f" ({describe_coverage(surface)})"
    if surface.outdated_model:
        return ": old model"
    return ": new mold" if surface.only_lacks_a_mold else ""
