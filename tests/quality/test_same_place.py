from hypothesis import given
from hypothesis import strategies as st

from linesvc.domain import faults
from linesvc.domain.place import Place
from linesvc.domain.surface import Region, Surface
from linesvc.quality.same_place import PlaceWatch
from tests.quality.samples import record, with_surface


def tire(barcode, *bearings_deg, mold="3fa2c1"):
    places = (Place(250, bearing_deg % 360, 30, 10) for bearing_deg in bearings_deg)
    regions = tuple(Region(0, 0, 9, 9, 2, place=place) for place in places)
    surface = Surface(2 * bool(regions), 1, 1, regions, mold=mold, mold_name="M-104")
    return with_surface(record(str(barcode)), surface)


def watching(tires):
    watch = PlaceWatch()
    for each in tires:
        watch.observe(each)
    return watch


@given(st.floats(0, 360))
def test_four_tires_name_their_mold_and_a_place_that_holds_them_all(bearing_deg):
    tires = [tire(n, bearing_deg + n) for n in range(3)] + [tire(3, bearing_deg, bearing_deg + 90)]
    assert not watching(tires[:3]).errors()
    (error,), (found,) = watching(tires).errors(), watching(tires).failing()
    assert (error.fault, error.detail) == (faults.MOLD_FAILS_AT_ONE_PLACE, "M-104")
    (place,) = found.places
    assert abs(place.along_mm(Place(250, bearing_deg + 1, 0, 0))) < 0.01
    assert (round(place.length_mm), place.width_mm) == (51, 22)
    assert found.failed_only_there() == tires[2::-1]


def test_a_plate_is_one_place_though_some_tires_were_laid_half_a_turn_off():
    (found,) = watching(tire(n, 10 + 180 * n) for n in range(4)).failing()
    assert sorted(place.bearing_deg for place in found.places) == [10, 190]
    assert len(found.failed_only_there()) == 4
    assert found.beyond(found.places[:1]) == found.places[1:]


def test_scattered_defects_other_molds_and_one_tire_that_goes_round_raise_nothing():
    assert not watching(tire(n, 40 * n) for n in range(8)).errors()
    assert not watching(tire(n, 10, mold=str(n)) for n in range(8)).errors()
    assert not watching(tire(7, 10) for _ in range(8)).errors()


def test_it_clears_when_the_molds_tires_pass_again_or_stop_coming():
    failing = [tire(n, 10) for n in range(8)]
    assert watching([*failing, *(tire(n) for n in range(10, 14))]).errors()
    assert not watching([*failing, *(tire(n) for n in range(10, 15))]).errors()
    assert not watching([*failing, *(tire(n, mold="other") for n in range(1000))]).errors()
