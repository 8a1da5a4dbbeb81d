import io
import os

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from linesvc.domain.errors import InputError
from linesvc.files.pictures import pictures_in, read_frame, read_frames
from sim.render.sensor import mosaic


def rubber(mark=(220, 50, 40), tint=(1, 1, 1)):
    """Noisy gray with lettering, and one mark of the least size that can be graded."""
    rgb = np.full((160, 200, 3), 50, np.uint8)
    cv2.putText(rgb, "205/55", (10, 120), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (240, 240, 240), 1)
    cv2.circle(rgb, (61, 40), 6, mark, -1)
    noise = np.random.default_rng(0).normal(0, 3, (160, 200, 1))
    return (cv2.GaussianBlur(rgb, (0, 0), 0.7) * tint + noise).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_upright(tmp_path, orientation, suffix):
    path, exif = tmp_path / f"a.{suffix}", Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(rubber()).save(path, exif=exif)
    with Image.open(path) as image:
        assert np.array_equal(read_frame(path).pixels, ImageOps.exif_transpose(image))


def test_a_tag_of_the_wrong_type_does_not_keep_a_picture_from_being_read(tmp_path):
    tags = "0002 0112 0003 00000001 00060000 011a 0002 00000003 37320000 00000000"
    exif = b"Exif\0\0MM\0*\0\0\0\x08" + bytes.fromhex(tags)  # XResolution is the text "72".
    Image.fromarray(rubber()).save(tmp_path / "a.jpg", exif=exif)
    assert read_frame(tmp_path / "a.jpg").pixels.shape == (200, 160, 3)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("color", [True, False])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_16_bit_file_is_read_only_if_its_values_fill_it(tmp_path, bits, color, suffix):
    rgb, path = rubber() if color else rubber((200,) * 3), tmp_path / f"a.{suffix}"
    cv2.imwrite(str(path), (rgb[..., ::-1] if color else rgb[..., 0]).astype(np.uint16) << bits - 8)
    if bits == 16:
        assert np.array_equal(read_frame(path).pixels, rgb)
    else:
        with pytest.raises(InputError, match="12 or 14-bit"):
            read_frame(path)


def test_an_alpha_channel_that_a_camera_left_at_zero_hides_nothing(tmp_path):
    Image.fromarray(np.dstack([rubber(), np.zeros((160, 200), np.uint8)])).save(tmp_path / "a.png")
    assert np.array_equal(read_frame(tmp_path / "a.png").pixels, rubber())


def test_floating_point_values_are_named(tmp_path):
    Image.fromarray(rubber()[..., 0] / np.float32(255)).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match="32 bits"):
        read_frame(tmp_path / "a.tif")


@pytest.mark.parametrize(("name", "mode"), [("a.png", "L"), ("a.bmp", "RGB"), ("a.jpg", "L")])
@pytest.mark.parametrize("start", [(0, 0), (0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize(
    "scene", [{}, {"mark": (230, 210, 45)}, {"mark": (230,) * 3, "tint": (0.8, 1, 0.7)}]
)
def test_a_mosaic_saved_as_gray_is_named_and_true_gray_is_read(tmp_path, scene, start, name, mode):
    rgb = rubber(**scene)
    Image.fromarray(rgb).convert("L").convert(mode).save(tmp_path / name, quality=95)
    read_frame(tmp_path / name)
    raw = mosaic(rgb)[start[0] :, start[1] :]
    Image.fromarray(raw).convert(mode).save(tmp_path / name, quality=95)
    with pytest.raises(InputError, match="Bayer mosaic"):
        read_frame(tmp_path / name)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP"])
def test_a_damaged_file_is_read_or_named_and_the_others_go_on(tmp_path, kind):
    whole, rng, exif = io.BytesIO(), np.random.default_rng(1), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(rubber()[:20, :20]).save(whole, kind, exif=exif)
    paths = [tmp_path / f"{number}.png" for number in range(40)]
    for path in paths:
        data = np.frombuffer(whole.getvalue(), np.uint8).copy()
        data[rng.integers(120, size=2)] = rng.integers(256, size=2)
        path.write_bytes(data)
    errors = []
    read = [path for path, _ in read_frames(paths, errors.append)]
    assert errors
    assert [str(error).split(": ")[0] for error in errors] == [
        str(path) for path in paths if path not in read
    ]


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
def test_links_are_followed_but_not_in_circles_and_a_dead_one_is_listed(tmp_path):
    for name in ("elsewhere/a.png", "set/good/b.PNG", "set/.hidden/c.png", "set/notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    folder = tmp_path / "set"
    (folder / "crack").symlink_to(tmp_path / "elsewhere")
    (folder / "good" / "up").symlink_to(tmp_path)
    (tmp_path / "elsewhere" / "back").symlink_to(folder)
    (folder / "moved").symlink_to(tmp_path / "gone")
    found = [path.relative_to(folder).as_posix() for path in pictures_in(folder)]
    assert found == ["crack/a.png", "good/b.PNG", "moved"]
