"""A TIFF file of several pages is one tire under several lights."""

import cv2
import numpy as np
import pytest
from PIL import Image

from linesvc.domain.errors import InputError
from linesvc.domain.expectation import TireSize
from linesvc.domain.frame import Frame
from linesvc.files import tiff_pages
from linesvc.files.pictures import read_frame, suffix_for, write_frame

WHOLE, PREVIEW = (48, 64), (12, 16)


def noise(seed, shape):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def saved(folder, sizes, **how):
    pages = [noise(seed, (*size, 3)) for seed, size in enumerate(sizes)]
    first, *later = map(Image.fromarray, pages)
    first.save(folder / "Reifen ä.TIF", save_all=True, append_images=later, **how)
    return folder / "Reifen ä.TIF", [page for page in pages if page.shape[:2] == WHOLE]


def shots_in(path):
    return [shot.pixels for shot in read_frame(path).shots]


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
@pytest.mark.parametrize(
    "sizes", [[WHOLE] * 3, [WHOLE] * 4, [WHOLE, PREVIEW], [PREVIEW, WHOLE], [WHOLE, PREVIEW] * 4]
)
def test_the_shots_come_in_order_and_previews_are_left_out(tmp_path, sizes, compression):
    path, shots = saved(tmp_path, sizes, compression=compression, description="a = b\nc")
    assert np.array_equal(shots_in(path), shots)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ([WHOLE] * 2, "it has 2 pages; .* 3 or 4 lights"),
        ([WHOLE] * 5, "it has 5 pages"),
        ([WHOLE] * 99, "more than 32 pages"),
        ([WHOLE, (48, 60), WHOLE], "page 2 has 60 x 48 pixels, and another 64 x 48"),
    ],
)
def test_other_pages_are_refused_by_name(tmp_path, sizes, message):
    with pytest.raises(InputError, match=f"Reifen ä.TIF: .*{message}"):
        read_frame(saved(tmp_path, sizes)[0])


def test_a_burst_beyond_the_limit_or_cut_short_is_refused(tmp_path, monkeypatch):
    path, _ = saved(tmp_path, [WHOLE] * 4)
    whole = path.read_bytes()
    for share in (0.2, 0.3, 0.6, 0.74, 0.76, 0.9):
        path.write_bytes(whole[: round(share * len(whole))])
        with pytest.raises(InputError, match="damaged"):
            read_frame(path)
    path.write_bytes(whole)
    monkeypatch.setattr(tiff_pages, "MAX_BURST_MEGAPIXELS", 0.01)
    with pytest.raises(InputError, match=r"limit of 0\.01 megapixels"):
        read_frame(path)


def test_a_dark_shot_of_16_bits_is_read_for_vision_to_name_its_light(tmp_path):
    shots = [noise(seed, (*WHOLE, 3)) // divisor for seed, divisor in enumerate((1, 20, 1))]
    cv2.imwritemulti(str(tmp_path / "a.tif"), [257 * s[..., ::-1].astype(np.uint16) for s in shots])
    assert np.array_equal(shots_in(tmp_path / "a.tif"), shots)


@pytest.mark.parametrize(("shape", "pixel_format"), [(WHOLE, "BayerGR8"), ((*WHOLE, 3), "RGB8")])
def test_a_burst_reads_back_as_it_was_written(tmp_path, shape, pixel_format):
    first, *later = (noise(seed, shape) for seed in range(4))
    frame = Frame(first, pixel_format, True, TireSize(631.9, 406.4, 205), tuple(later))
    write_frame(path := tmp_path / f"a{suffix_for(frame)}", frame)
    again = read_frame(path)
    assert np.array_equal(shots_in(path), [first, *later])
    assert (again.pixel_format, again.simulated) == (pixel_format, True)
    assert again.stated_size == frame.stated_size
