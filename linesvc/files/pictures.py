"""Reads and writes picture files."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageFile, PngImagePlugin, UnidentifiedImageError
from pydantic import TypeAdapter

from linesvc.domain.errors import InputError
from linesvc.domain.expectation import TireSize
from linesvc.domain.frame import DEMOSAIC, Frame, Pixels
from linesvc.files.mosaics import is_mosaic
from linesvc.files.tiff_pages import shot_pages

MAX_MEGAPIXELS = 64
SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff"})
PICTURE_SUFFIX, BURST_SUFFIX = ".png", ".tif"

_FORMAT_KEY, _SIMULATED_KEY, _SIZE_KEY = "linesvc-pixel-format", "linesvc-simulated", "linesvc-size"
_SIZE = TypeAdapter(TireSize)
_LZW: dict[str, Any] = {"compression": "tiff_lzw", "tiffinfo": {ExifTags.Base.Predictor: 2}}
_HIDDEN = (".", "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found")
_SAVE_AGAIN = "save it again as 8-bit color (RGB)"
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def read_frames(
    paths: Iterable[Path], on_unreadable: Callable[[InputError], object]
) -> Iterator[tuple[Path, Frame]]:
    """Each picture in turn. A file that cannot be read is handed over, and the others go on."""
    for path in paths:
        try:
            frame = read_frame(path)
        except InputError as error:
            on_unreadable(error)
        else:
            yield path, frame


def read_frame(path: Path) -> Frame:
    """Read a PNG, JPEG, BMP or TIFF file, upright, or raise an `InputError` that names it.

    A TIFF file of several pages is a burst.
    """
    if path.is_dir():
        raise InputError(f"{path}: a folder with no PNG, JPEG, BMP or TIFF pictures")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=("PNG", "JPEG", "BMP", "TIFF")) as image,
        ):
            return _frame_in(image)
    except InputError as error:
        cause = str(error)
    except Image.DecompressionBombError:
        cause = f"larger than the limit of {MAX_MEGAPIXELS} megapixels"
    except UnidentifiedImageError:
        cause = "not a PNG, JPEG, BMP or TIFF picture, or damaged"
    except Exception as error:  # Pillow's parsers raise every kind of error on a damaged file.
        cause = getattr(error, "strerror", None) or f"damaged or truncated ({error})"
    raise InputError(f"{path}: {cause}")


def _frame_in(image: ImageFile.ImageFile) -> Frame:
    notes = _notes_in(image)
    pixel_format = notes.get(_FORMAT_KEY, "")
    if pixel_format not in DEMOSAIC or image.mode != "L":
        pixel_format = "RGB8"
    shots, deep = [], False
    for page in shot_pages(image):
        image.seek(page)
        if image.width * image.height > MAX_MEGAPIXELS * 1e6:
            raise Image.DecompressionBombError
        deep |= _has_16_bits(image)
        shots.append(_developed(image) if pixel_format == "RGB8" else np.array(image.convert("L")))
    # Of all the shots, since one may be dark for want of its light.
    if deep and max(shot.max() for shot in shots) < 64:
        raise InputError(
            "a 16-bit file that uses under a quarter of its range, as 10, 12 or 14-bit values "
            f"from a camera do, so its white is unknown; {_SAVE_AGAIN}"
        )
    size = _SIZE.validate_json(note) if (note := notes.get(_SIZE_KEY)) else None
    return Frame(shots[0], pixel_format, _SIMULATED_KEY in notes, size, tuple(shots[1:]))


def _notes_in(image: Image.Image) -> dict[Any, Any]:
    """A PNG file has a text chunk for each. A TIFF file has a line of its description."""
    if image.format != "TIFF":
        return image.info
    lines = str(image.getexif().get(ExifTags.Base.ImageDescription, "")).splitlines()
    return dict(line.partition("=")[::2] for line in lines)


def _has_16_bits(image: ImageFile.ImageFile) -> bool:
    deep = image.mode.startswith("I") or any(";16" in str(tile.args) for tile in image.tile)
    return deep and image.format != "BMP"  # There, 16 bits hold a whole pixel.


def _developed(image: ImageFile.ImageFile) -> Pixels:
    """The picture in 8-bit color, unless it is a sensor's raw data, which would be misread."""
    image.load()
    if image.mode == "F" or (image.mode == "I" and np.asarray(image).max() > 0xFFFF):
        raise InputError(f"its values have 32 bits, and no known white; {_SAVE_AGAIN}")
    rgb = _to_rgb(_upright(image))
    if is_mosaic(rgb):
        raise InputError(
            f"a raw Bayer mosaic saved as gray, so its colors are unknown; {_SAVE_AGAIN}"
        )
    return rgb


def _upright(image: Image.Image) -> Image.Image:
    """`ImageOps.exif_transpose` also rewrites every other tag, and fails on an odd one."""
    turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return image if turn is None else image.transpose(turn)


def _to_rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit gray instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    # A cut-out tire is meant to be seen on white. But some cameras' tools leave all alpha at 0.
    if image.has_transparency_data and image.convert("RGBA").getchannel("A").getbbox():
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return np.array(image.convert("RGB"))


def notes_on(frame: Frame) -> dict[str, str]:
    """What a file must say for `read_frame` to give this frame back."""
    notes = {_FORMAT_KEY: frame.pixel_format}
    if frame.simulated:
        notes[_SIMULATED_KEY] = "true"
    if frame.stated_size:
        notes[_SIZE_KEY] = _SIZE.dump_json(frame.stated_size).decode()
    return notes


def suffix_for(frame: Frame) -> str:
    return BURST_SUFFIX if frame.later else PICTURE_SUFFIX


def write_burst(file: Path | IO[bytes], frame: Frame, compress: bool) -> None:
    """Write a TIFF file with a page for each shot."""
    first, *later = (Image.fromarray(shot.pixels) for shot in frame.shots)
    notes = "\n".join(f"{key}={text}" for key, text in notes_on(frame).items())
    first.save(
        file,
        "TIFF",
        save_all=True,
        append_images=later,
        description=notes,
        **(_LZW if compress else {}),
    )


def write_frame(path: Path, frame: Frame) -> None:
    """Write a lossless file, of the kind that `suffix_for` names."""
    if frame.later:
        write_burst(path, frame, compress=True)
        return
    notes = PngImagePlugin.PngInfo()
    for key, text in notes_on(frame).items():
        notes.add_text(key, text)
    Image.fromarray(frame.pixels).save(path, "PNG", pnginfo=notes, compress_level=1)


def pictures_in(folder: Path) -> list[Path]:
    """The picture files in and below a folder, in order, without hidden files and folders.

    Links are followed. One that leads nowhere is listed, so that reading it names it.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    return sorted(_walk(folder, ()))


def _walk(folder: Path, entered: tuple[Path, ...]) -> Iterator[Path]:
    place = folder.resolve()
    if any(each.is_relative_to(place) for each in entered):  # A link that leads back up.
        return
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(_HIDDEN)]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for path in paths:
        if path.is_dir():
            yield from _walk(path, (*entered, place))
        elif (path.suffix.lower() in SUFFIXES and path.is_file()) or not path.exists():
            yield path
