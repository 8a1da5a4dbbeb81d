"""Makes the evidence files' contents from a frame.

This runs beside the inspection, so each heavy step is a single OpenCV call, which frees the GIL.
"""

import io
import struct
import zlib

import cv2
import numpy as np

from linesvc.domain.decision import mark_defects
from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.lettering import IN_ENGLISH, Lettering
from linesvc.domain.recipe import Recipe
from linesvc.domain.repairs import Defect
from linesvc.domain.surface import SurfaceState
from linesvc.domain.values import Record, Verdict
from linesvc.files.pictures import notes_on, write_burst
from linesvc.records.evidence_files import OVERLAY, Bundle, close_up_name, pack, patch_name
from linesvc.records.evidence_overlay import draw_close_up, draw_overlay
from linesvc.vision.burst import Developed
from linesvc.vision.marks import cut_patch

_MOST_CLOSE_UPS = 12
_PNG_HEADER_BYTES = 33
_UNCOMPRESSED = (
    cv2.IMWRITE_PNG_COMPRESSION,
    0,
    cv2.IMWRITE_PNG_FILTER,
    cv2.IMWRITE_PNG_FILTER_NONE,
)


def make_bundle(
    record: Record, developed: Developed, recipe: Recipe, lettering: Lettering = IN_ENGLISH
) -> bytes:
    rgb, findings, defects = developed.rgb, record.findings, _mark_defects(record, recipe)
    pictures = {OVERLAY: _jpeg(draw_overlay(rgb, record, defects, lettering), quality=70)}
    origins, complaints = [], {}
    if findings and (tire := findings.tire):
        for index, mark in enumerate(findings.marks):
            patch, origin = cut_patch(rgb, mark, tire)
            pictures[patch_name(index)] = _encode(".png", _bgr(patch))
            origins.append(origin)
            if held := [defect.words for defect in defects if mark in defect.marks]:
                complaints[patch_name(index)] = "; ".join(held)
        if findings.surface and record.surface_state is SurfaceState.DEFECT:
            shape = developed.shape
            for index, region in enumerate(findings.surface.regions[:_MOST_CLOSE_UPS]):
                close_up = draw_close_up(rgb, shape, region, tire.mm_per_px)
                pictures[close_up_name(index)] = _jpeg(close_up, quality=85)
    return pack(record, recipe, origins, pictures, complaints)


def _mark_defects(record: Record, recipe: Recipe) -> list[Defect]:
    if record.judgment.verdict is Verdict.REJECT and record.findings and record.expectation:
        return mark_defects(record.findings.marks, record.expectation, recipe)
    return []


def read_patch(bundle: Bundle, index: int) -> Pixels:
    png = np.frombuffer(bundle.pictures[patch_name(index)], np.uint8)
    return np.asarray(cv2.imdecode(png, cv2.IMREAD_COLOR_RGB))


def encode_frame(frame: Frame, compress: bool) -> bytes:
    """A file as `pictures.write_frame` writes it, and a PNG file for a fraction of the work."""
    if frame.later:  # Pillow would hold the GIL to compress it, and so hold up a trigger.
        write_burst(file := io.BytesIO(), frame, compress=False)
        return file.getvalue()
    pixels = frame.pixels if frame.pixels.ndim == 2 else _bgr(frame.pixels)
    png = memoryview(_encode(".png", pixels, *(() if compress else _UNCOMPRESSED)))
    notes = [_text_chunk(key, text) for key, text in notes_on(frame).items()]
    return b"".join([png[:_PNG_HEADER_BYTES], *notes, png[_PNG_HEADER_BYTES:]])


def _text_chunk(key: str, value: str) -> bytes:
    body = f"tEXt{key}\0{value}".encode()
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def _encode(suffix: str, pixels: Pixels, *options: int) -> bytes:
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def _jpeg(rgb: Pixels, quality: int) -> bytes:
    return _encode(".jpg", _bgr(rgb), cv2.IMWRITE_JPEG_QUALITY, quality)


def _bgr(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
