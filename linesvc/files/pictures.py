"""Reads and writes picture files."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from linesvc.domain.errors import InputError
from linesvc.domain.frame import DEMOSAIC, Frame, Pixels

MAX_MEGAPIXELS = 64
SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"})

FORMAT_KEY = "linesvc-pixel-format"
SIMULATED_KEY = "linesvc-simulated"


def read_frame(path: Path) -> Frame:
    """Read a PNG, JPEG, BMP or TIFF file, upright, or raise an `InputError` that names it."""
    if path.is_dir():
        raise InputError(f"{path}: a folder with no PNG, JPEG, BMP or TIFF pictures")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=("PNG", "JPEG", "BMP", "TIFF")) as image,
        ):
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise Image.DecompressionBombError
            simulated = SIMULATED_KEY in image.info
            pixel_format = image.info.get(FORMAT_KEY)
            if pixel_format in DEMOSAIC and image.mode == "L":
                return Frame(np.array(image), pixel_format, simulated)
            return Frame(_to_rgb(ImageOps.exif_transpose(image)), simulated=simulated)
    except Image.DecompressionBombError:
        raise InputError(f"{path}: larger than the limit of {MAX_MEGAPIXELS} megapixels") from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: not a PNG, JPEG, BMP or TIFF picture, or damaged") from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"damaged or truncated ({error})"
        raise InputError(f"{path}: {cause}") from None


def _to_rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit gray instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # A cut-out tire is meant to be seen on white.
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return np.array(image.convert("RGB"))


def write_frame(path: Path, frame: Frame) -> None:
    """Write a lossless PNG file that remembers its pixel format and whether it is simulated."""
    notes = PngImagePlugin.PngInfo()
    notes.add_text(FORMAT_KEY, frame.pixel_format)
    if frame.simulated:
        notes.add_text(SIMULATED_KEY, "true")
    Image.fromarray(frame.pixels).save(path, "PNG", pnginfo=notes, compress_level=1)


def pictures_in(folder: Path) -> list[Path]:
    """The picture files in and below a folder, in order, without hidden files and folders."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    )
