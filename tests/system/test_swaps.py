"""`run --simulate`. `python -m tests.benchmarks.swaps` runs the whole service on all 15 swaps."""

import os
from contextlib import closing
from dataclasses import replace

import pytest
from click.testing import CliRunner

from linesvc.app.factories.camera import make_camera
from linesvc.app.factories.plc import make_plc
from linesvc.app.factories.strobe import make_strobe
from linesvc.app.plant import Plant
from linesvc.app.swap import Swap
from linesvc.cli import main
from linesvc.config import load_station_config
from linesvc.domain.clock import now_s
from linesvc.domain.decision import judge
from linesvc.domain.expectation import Expectation, ExpectedMark, TireSize
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe, Shape
from linesvc.domain.surface import SurfacePolicy
from linesvc.domain.values import Route, Verdict
from linesvc.records.database import open_for_writing
from linesvc.records.outbox import Outbox
from linesvc.records.store import Store
from linesvc.vision.inspector import Inspector
from sim.posed_tire import PosedTires
from tests import samples
from tests.drivers.camera.rig import station as config_with
from tests.system import peers
from tests.waiting import eventually

NO_SURFACE = SurfacePolicy(mode="off")


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    peers.photograph(folder := tmp_path_factory.mktemp("pictures"))
    return folder


@pytest.fixture
def station(tmp_path, pictures):
    if "LINESVC_SNAP7_PEER" not in os.environ:
        pytest.skip("LINESVC_SNAP7_PEER does not name a Python with python-snap7 2.0.2")
    with peers.peer_station(tmp_path, pictures) as running:
        yield running


def verdict(frame, expectation, recipe):
    findings = Inspector(recipe, None, NO_SURFACE).inspect(frame, expectation.size)
    return judge(findings, expectation, recipe, NO_SURFACE)


@pytest.mark.peer
@pytest.mark.parametrize("devices", peers.SWAPS, ids="+".join)
def test_every_swap_passes_a_good_tire_and_each_simulator_says_what_it_is(station, devices):
    with Swap(load_station_config(station.config), devices) as swap:
        swap.start((), (), 1)
        config = swap.config
        with (
            closing(make_plc(config)) as plc,
            closing(Plant(config)) as plant,
            closing(make_camera(config)) as camera,
            closing(make_strobe(config)) as strobe,
        ):
            strobe.open()
            camera.open()
            eventually(lambda: station.belt.plc.block[0])
            expectation = swap.overhear(plant.look_up)("0048213977")
            frame, _ = camera.capture(now_s(), now_s() + 20, strobe.fire)
            judgment = verdict(frame, expectation, config.recipe)
            assert judgment.verdict is Verdict.PASS, judgment
            said = {"strobe": strobe, "plc": plc.poll(), "mes": expectation}
            assert {name for name in said if said[name].simulated} == {*devices} - {"camera"}
            assert camera.simulated
    assert bool(station.light.requests) == ("strobe" not in devices)


@pytest.mark.peer
def test_a_real_plc_diverts_simulated_passes_and_a_swap_leaves_nothing_to_undo(station):
    data_dir = station.config.with_name("data")
    peers.run_swapped(station, ["camera"])
    assert {tire.exit.name for tire in station.belt.gone} == {"DIVERTED"}

    real = replace(samples.record(2**31, Route.RELEASED), simulated=False, run=-1)
    asked = len(station.light.requests)
    with closing(open_for_writing(data_dir)) as database:
        Store(database).save([real])
        peers.run_swapped(station, ["strobe,plc", "--simulate", "MES", "--interval-ms", "900"])
        assert real in Outbox(database).due(99)
    assert len(station.light.requests) == asked

    records = peers.run_swapped(station, ["mes"])
    assert len({record.tire for record in records}) == len(records)
    assert [record for record in records if not record.simulated] == [real]
    assert {tire.exit.name for tire in station.belt.gone} == {"DIVERTED"}
    assert all(report["isSimulated"] for report in station.reports)


@pytest.mark.parametrize(
    ("keys", "size", "angle_deg"),
    [
        ({"mm_per_px": 0.7, "light": {"background_level": 0.08}}, None, 0),
        ({"mm_per_px": 0.6, "light": {"background_level": 0.2}}, TireSize(742, 508, 275), 180),
        ({"mm_per_px": 0.6, "camera_gamma": 2.2, "light": {"min_rubber_level": 0.2}}, None, 8),
    ],
)
def test_the_posed_tire_fits_any_recipe_and_expectation(keys, size, angle_deg):
    recipe = Recipe.model_validate(keys)
    marks = tuple(map(ExpectedMark, ["red", "yellow", "white", "red"], Shape))
    expectation = Expectation("", marks, size, angle_deg)
    tires = PosedTires(recipe, 0)
    tires.overhear(lambda _barcode: expectation)("")
    judgment = verdict(Frame(tires.expose(0), "BayerRG8"), expectation, recipe)
    assert judgment.verdict is Verdict.PASS, judgment


def test_the_posed_tire_carries_its_products_own_stamps():
    own = {"stamps": {"solid_circle_mm": 20}, "bead_ratio_offset": 0.04}
    recipe = Recipe.model_validate(peers.RECIPE | {"products": {"K410": own}})
    tires = PosedTires(recipe, 0)
    tires.overhear(lambda _barcode: peers.EXPECTED)("")
    frame = Frame(tires.expose(0), "BayerRG8")
    assert verdict(frame, peers.EXPECTED, recipe.for_product("K410")).verdict is Verdict.PASS


@pytest.mark.parametrize("device", ["camera", "plc"])
def test_without_its_wire_a_line0_station_triggers_by_software_and_keeps_its_light(device):
    camera = {"driver": "genicam", "serial": "1", "trigger": "line0"}
    light = {"host": "127.0.0.1", "registers": {"mode": 0, "fire": 4}}
    with Swap(config_with(camera, light), [device]) as swap:
        swap.start((), (), 1)
    assert swap.config.camera.trigger == "software"
    assert swap.config.strobe.is_fired_by_camera(line0=False)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--simulate", "camra"], "choose from camera, strobe, plc, mes"),
        (["--simulate", ""], "choose from"),
        (["--simulate", "plc", "--expect", "red", "square"], "goes with --simulate mes"),
        (["--barcode", "1"], "go with --simulate plc"),
        (["camera"], "unexpected extra argument"),
    ],
)
def test_a_wrong_call_never_starts_the_real_line(options, words):
    result = CliRunner().invoke(main, ["run", "--config", "none.toml", *options])
    assert (result.exit_code, words in result.stderr) == (2, True)
