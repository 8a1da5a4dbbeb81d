"""Makes the evidence files' contents from a frame.

This runs beside the inspection, so each heavy step is a single OpenCV call, which frees the GIL.
"""

import math
import struct
import zlib

import cv2
import numpy as np

from linesvc.domain.findings import Findings
from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Record
from linesvc.files.pictures import FORMAT_KEY, SIMULATED_KEY
from linesvc.records.evidence_files import OVERLAY, Bundle, pack, patch_name
from linesvc.vision.marks import cut_patch

_OVERLAY_WIDTH_PX = 612
_GOOD, _BAD, _OUTLINE = (90, 220, 70), (70, 70, 255), (255, 190, 90)  # BGR
_PNG_HEADER_BYTES = 33
_UNCOMPRESSED = (
    cv2.IMWRITE_PNG_COMPRESSION,
    0,
    cv2.IMWRITE_PNG_FILTER,
    cv2.IMWRITE_PNG_FILTER_NONE,
)


def make_bundle(record: Record, rgb: Pixels, recipe: Recipe) -> bytes:
    findings = record.findings
    pictures = {OVERLAY: _encode(".jpg", _overlay(rgb, findings), cv2.IMWRITE_JPEG_QUALITY, 70)}
    origins = []
    if findings and findings.tire:
        for index, mark in enumerate(findings.marks):
            patch, origin = cut_patch(rgb, mark, findings.tire)
            pictures[patch_name(index)] = _encode(".png", _bgr(patch))
            origins.append(origin)
    return pack(record, recipe, origins, pictures)


def read_patch(bundle: Bundle, index: int) -> Pixels:
    png = np.frombuffer(bundle.pictures[patch_name(index)], np.uint8)
    return np.asarray(cv2.imdecode(png, cv2.IMREAD_COLOR_RGB))


def encode_frame(frame: Frame, compress: bool) -> bytes:
    """A PNG file as `pictures.write_frame` writes it, for a fraction of the work."""
    pixels = frame.pixels if frame.pixels.ndim == 2 else _bgr(frame.pixels)
    png = memoryview(_encode(".png", pixels, *(() if compress else _UNCOMPRESSED)))
    notes = [_text_chunk(FORMAT_KEY, frame.pixel_format)]
    if frame.simulated:
        notes.append(_text_chunk(SIMULATED_KEY, "true"))
    return b"".join([png[:_PNG_HEADER_BYTES], *notes, png[_PNG_HEADER_BYTES:]])


def _text_chunk(key: str, value: str) -> bytes:
    body = f"tEXt{key}\0{value}".encode()
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def _encode(suffix: str, pixels: Pixels, *options: int) -> bytes:
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def _bgr(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))


def _overlay(rgb: Pixels, findings: Findings | None) -> Pixels:
    scale = min(1.0, _OVERLAY_WIDTH_PX / rgb.shape[1])
    canvas = _bgr(np.asarray(cv2.resize(rgb, None, fx=scale, fy=scale)))
    if not (findings and findings.tire):
        return canvas

    def at(x: float, y: float) -> tuple[int, int]:
        return round(x * scale), round(y * scale)

    tire = findings.tire
    for edge in (tire.outer, tire.bore):
        axes = at(edge.semi_major_px, edge.semi_minor_px)
        color = _BAD if tire.clipped else _OUTLINE
        cv2.ellipse(canvas, at(edge.x, edge.y), axes, edge.angle_deg, 0, 360, color, 1, cv2.LINE_AA)
    for box in findings.surface.regions if findings.surface else ():
        cv2.rectangle(canvas, at(box.x, box.y), at(box.x + box.width, box.y + box.height), _BAD, 3)
    labels: list[tuple[int, int]] = []
    for mark in findings.marks:
        color = _GOOD if mark.qualified else _BAD
        x, y = at(mark.x, mark.y)
        cv2.circle(canvas, (x, y), 18, color, 3, cv2.LINE_AA)
        # The label goes toward the tire's axis, where there is always room.
        inward = math.atan2(tire.outer.y - mark.y, tire.outer.x - mark.x)
        center = x + round(60 * math.cos(inward)), y + round(44 * math.sin(inward))
        while any(abs(center[0] - u) < 80 and abs(center[1] - v) < 30 for u, v in labels):
            center = center[0], center[1] + (10 if mark.y < tire.outer.y else -10)
        labels.append(center)
        _label(canvas, f"{mark.completeness // 1:.0f}%", center, color)
    return canvas


def _label(canvas: Pixels, text: str, center: tuple[int, int], color: tuple[int, ...]) -> None:
    font = cv2.FONT_HERSHEY_DUPLEX
    (width, height), _ = cv2.getTextSize(text, font, 0.8, 1)
    left, bottom = center[0] - width // 2, center[1] + height // 2
    cv2.rectangle(
        canvas, (left - 4, bottom - height - 3), (left + width + 4, bottom + 6), (20,) * 3, -1
    )
    cv2.putText(canvas, text, (left, bottom), font, 0.8, color, 1, cv2.LINE_AA)
