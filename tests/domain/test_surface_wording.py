from linesvc.domain.surface import Region, Surface
from linesvc.domain.surface_wording import describe_surface


def test_a_line_names_the_largest_region_at_each_place_and_counts_the_others():
    regions = tuple(
        Region(0, 0, 9, 9, 2, size_mm=size_mm, bearing_deg=bearing_deg)
        for size_mm, bearing_deg in [(22, 183), (55, 180), (14, 90), (11, 178)]
    )
    assert describe_surface(Surface(2, 1, 1, regions)) == (
        "surface defect: crack or cut, 55 mm, at 9 o'clock and crack or cut, 14 mm, at 6 o'clock "
        "and 2 more (score 2.00, limit 1.00)"
    )
