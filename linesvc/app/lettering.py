"""Picks the font for the words in pictures."""

import io
import os
import sys
from collections.abc import Callable
from pathlib import Path

import cv2
from PIL import ImageFont

from linesvc.config.tables import StationTable
from linesvc.domain.errors import ConfigError
from linesvc.domain.lettering import IN_ENGLISH, Lettering
from linesvc.domain.phrases import say
from linesvc.files.catalogs import base_of

# Where OpenCV's font lacks a language's letters: the fonts of Windows and Linux that have them.
_SYSTEM_FONTS = {"zh": ("msyh.ttc", "simsun.ttc", "wqy-microhei.ttc", "NotoSansCJK-Regular.ttc")}
if sys.platform == "win32":
    _FONT_FOLDER = Path(os.environ["SYSTEMROOT"]) / "Fonts"
else:
    _FONT_FOLDER = Path("/usr/share/fonts")


def make_lettering(station: StationTable, notice: Callable[[str], object] = id) -> Lettering:
    """English words are better than a row of question marks. Raises `ConfigError`."""
    path, names = station.font_file, _SYSTEM_FONTS.get(base_of(station.language), ())
    if not (path or names):
        return Lettering(station.catalog)
    path = path or next((found for name in names for found in _FONT_FOLDER.rglob(name)), None)
    if path is None:
        notice(
            say(
                "The words in pictures are English: this PC has no font for this language. "
                "Install fonts-wqy-microhei, or set station.font_file."
            )
        )
        return IN_ENGLISH
    try:
        ImageFont.truetype(io.BytesIO(path.read_bytes()))  # OpenCV takes any file for a font.
    except OSError as error:
        cause = error.strerror or "not a TrueType or OpenType font"
        raise ConfigError(f"{path}: {cause}") from None
    return Lettering(station.catalog, cv2.FontFace(str(path)))
