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
    return ", ".join(parts)


def describe_surface(surface: Surface | None, mode: SurfaceMode = SurfaceMode.ENFORCE) -> str:
    """As it stands in the operator's line."""
    state = surface.state if surface else SurfaceState.UNCHECKED
    words = f"surface {state}"
    if surface and state is SurfaceState.UNCHECKED and surface.coverage < surface.min_coverage:
        words += f" ({describe_coverage(surface)})"
    if surface and surface.defective:
        named = [describe_region(region) for region in surface.regions[:_MOST_NAMED]]
        if unnamed := len(surface.regions[_MOST_NAMED:]):
            named.append(f"{unnamed} more")
        words += f": {' and '.join(named)}" if named else ""
        words += f" (score {surface.score:.2f}, limit {surface.threshold:.2f})"
    if surface and surface.new_mold:
        words += " (new mold)"
    return words if mode is SurfaceMode.ENFORCE else f"{words} (not enforced)"
