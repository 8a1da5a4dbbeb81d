"""What the descriptions of lines and patches measure, on shapes whose answer is plain."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from linesvc.vision.surface.alignment import Warp
from linesvc.vision.surface.candidates import Cue, Cues, centers_of
from linesvc.vision.surface.judge import describe
from linesvc.vision.surface.rays import RAYS, cast_rays
from linesvc.vision.surface.residual import Comparison
from linesvc.vision.surface.shading import PLAIN, STEPS_PER_E, without_shading
from linesvc.vision.surface.tracing import PAD_PX
from tests.training.samples import rubber

SHAPE = (192, 1024)
NOTHING_MASKED = np.zeros((48, 256), bool)
Y, X = np.mgrid[-96:96, -512:512]


def described(steps, cue, seed=0, expected=None):
    strip = (rubber(seed, SHAPE, PLAIN, grain=1) + steps).astype(np.uint8)
    cues = Cues(Comparison(strip, NOTHING_MASKED, expected).residual())
    description = describe(cues, cues.candidates([int(each is cue) for each in Cue]))
    return description.lines, np.hstack(description.features[cue])[0]


def line(degrees, length_px=60, waver_px=0.0):
    turn = np.radians(degrees)
    along, across = X * np.cos(turn) + Y * np.sin(turn), Y * np.cos(turn) - X * np.sin(turn)
    off = across - waver_px * np.sin(along / 3)
    return 40 * np.exp(-(off**2) / 3) * (abs(along) < length_px / 2)


def apart(one, other):
    return np.linalg.norm(one[1] - other[1])


@pytest.mark.parametrize(("cue", "sign"), [(Cue.DARK_LINE, -1), (Cue.BRIGHT_LINE, 1)])
@pytest.mark.parametrize("degrees", [20, 65, 90, 140])
def test_a_line_is_measured_from_end_to_end_within_a_pixel_of_its_middle(cue, sign, degrees):
    ((points,), _) = described(sign * line(degrees, 44), cue)
    turned = (points - (512 + 96j)) * np.exp(-1j * np.radians(degrees))
    assert np.ptp(turned.real) == pytest.approx(44, abs=5)
    assert np.median(abs(turned.imag)) < 0.25


def test_a_line_that_meanders_is_unlike_a_smooth_one():
    smooth, again = (described(-line(40), Cue.DARK_LINE, seed) for seed in (0, 1))
    assert apart(smooth, described(-line(40, waver_px=2), Cue.DARK_LINE)) > apart(smooth, again)


def test_a_patch_with_a_sharp_edge_is_unlike_one_that_fades_out():
    disk = 50.0 * (np.hypot(X, Y) < 20)
    sharp, again = (described(disk, Cue.BRIGHT_PATCH, seed) for seed in (0, 1))
    soft = described(cv2.GaussianBlur(disk, (0, 0), 4), Cue.BRIGHT_PATCH)
    assert apart(sharp, soft) > 2 * apart(sharp, again)


@pytest.mark.parametrize("seed", range(5))
def test_each_ray_ends_on_the_edge_of_a_disk_wherever_on_it_they_start(seed):
    rng = np.random.default_rng(seed)
    radius_px, sign = rng.uniform(12, 45), rng.choice((-1, 1))
    strip = rubber(seed, SHAPE, PLAIN, grain=1) - sign * 40 * (np.hypot(X, Y) < radius_px)
    start = 512 + 96j + 0.7 * radius_px * np.exp(2j * np.pi * rng.random(1))
    padded = np.pad(strip.astype(np.uint8), PAD_PX, constant_values=PLAIN)
    rays = cast_rays(padded, start.astype(np.complex64), np.float32([sign]))
    ends = rays.origins + RAYS * rays.radii_px[0]
    assert abs(ends - (512 + 96j)) == pytest.approx(radius_px, abs=1.5)


def test_shading_goes_and_release_film_stays():
    y, x = np.indices((192, 3392))
    light = 45 * (1 + 0.2 * np.cos(2 * np.pi * x / 3392) + y / 1000)
    film = (abs(x - 1200) < 200) & (abs(x - 1200) > 40) & (abs(y - 90) < 50)
    strip = without_shading((light * (1 + 0.5 * film)).astype(np.uint8), np.zeros((48, 848), bool))
    steps, film_steps = strip.astype(int) - PLAIN, STEPS_PER_E * np.log(1.5)
    assert abs(steps[:, 2000:]).max() <= 3
    assert steps[film].min() > film_steps / 2 > -steps[~film].min()


@pytest.mark.parametrize("seed", range(3))
def test_a_warp_samples_bilinearly_and_around_the_seam(seed):
    rng, picture = np.random.default_rng(seed), rubber(seed, (64, 544), grain=20)
    warp = Warp(rng.random(), (48, 512), rng.normal(0, 0.3, (2, 4, 13)))
    places = np.indices((48, 512), np.float32)[::-1].reshape(2, -1).T
    x, y = warp.to_tire(places, picture.shape).T
    expected = map_coordinates(picture.astype(float), [y.clip(0, 63), x % 544], order=1)
    error = abs(warp.apply(picture, (48, 512)).ravel() - expected)
    assert error[x % 544 < 543].max() < 0.7


@pytest.mark.parametrize("side_px", [24, 150], ids=["a crumb", "a gray card"])
def test_white_lettering_and_film_leave_a_place_for_foreign_matter(side_px):
    strip = np.full((192, 3072), PLAIN, np.uint8)
    for left in (100, 1300):
        cv2.putText(strip, "WHITE LETTERS", (left, 120), cv2.FONT_HERSHEY_SIMPLEX, 2, 220, 12)
    y, x = np.indices(strip.shape)
    for left in range(650, 1250, 100):
        strip += (25 * np.exp(-((x - left) ** 2 + (y - 90) ** 2) / 300)).astype(np.uint8)
    strip[20:, 2500:][:side_px, :side_px] = PLAIN + 45
    cues = Cues(Comparison(strip, np.zeros((48, 768), bool)).residual())
    places = cues.candidates().places
    centers = centers_of(places[places[:, 0] == Cue.BRIGHT_PATCH])
    assert (abs(centers.real - 2500 - side_px / 2) <= side_px / 2 + 4).any()


def test_a_small_sharp_hole_comes_before_brighter_film():
    film = sum(36 * np.exp(-((X - x) ** 2 + Y**2) / 1200) for x in range(-400, 400, 300))
    hole = 32 * (np.hypot(X - 460, Y) < 10)
    strip = (rubber(0, SHAPE, PLAIN, grain=1) + film + hole).astype(np.uint8)
    cues = Cues(Comparison(strip, NOTHING_MASKED).residual())
    (center,) = centers_of(cues.candidates((0, 0, 0, 1, 0)).places)
    assert abs(center - (972 + 96j)) < 12
