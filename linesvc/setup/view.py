"""One picture as the page shows it, with its outline, its room and a piece at full size."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.app.checks.item import Item
from linesvc.app.checks.photo import Measured, Photo, largest_radius_px
from linesvc.config import StationConfig
from linesvc.domain.findings import Ellipse, Tire
from linesvc.domain.frame import Frame, Pixels
from linesvc.records.evidence_overlay import DOUBT, GOOD, NEUTRAL, brightened

_WIDTH_PX = 1000
_DETAIL_PX = (480, 240)
_SHARPEST_PX = 0.5  # No lens and sensor blur less, so this is a sharpness of 100.
_NEEDED_TO_TEACH = {"exposure", "focus", "color"}


@dataclass(frozen=True)
class View:
    """`whole` and `detail` are JPEG files. `sharpness` is None if no tire's edge shows it."""

    frame: Frame
    barcode: str
    items: tuple[Item, ...]
    whole: bytes
    detail: bytes
    sharpness: int | None
    shows_whole_tire: bool

    @property
    def can_teach(self) -> bool:
        passed = {item.device for item in self.items if item.ok}
        return self.shows_whole_tire and passed >= _NEEDED_TO_TEACH


def view_of(
    config: StationConfig, photo: Photo, seen: Measured, items: Sequence[Item], barcode: str
) -> View:
    tire, (height, width) = seen.tire, seen.rgb.shape[:2]
    middle = width / 2, height / 2
    if tire:  # The sidewall at twelve o'clock.
        middle = (
            tire.outer.x,
            tire.outer.y - (tire.outer.semi_major_px + tire.bore.semi_major_px) / 2,
        )
    detail = np.asarray(cv2.getRectSubPix(seen.rgb, _DETAIL_PX, np.rint(middle).tolist()), np.uint8)
    return View(
        frame=photo.frame,
        barcode=barcode,
        items=tuple(items),
        whole=_jpeg(_drawn(config, seen.rgb, tire)),
        detail=_jpeg(brightened(detail)),
        sharpness=round(100 * _SHARPEST_PX / tire.blur_px) if tire and tire.blur_px else None,
        shows_whole_tire=tire is not None and not (tire.clipped or tire.touching),
    )


def _drawn(config: StationConfig, rgb: Pixels, tire: Tire | None) -> Pixels:
    scale = min(_WIDTH_PX / rgb.shape[1], 1.0)
    small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    canvas = brightened(np.asarray(small, np.uint8))
    middle = canvas.shape[1] // 2, canvas.shape[0] // 2
    cv2.drawMarker(canvas, middle, NEUTRAL, cv2.MARKER_CROSS, 60, 2)
    if tire:
        radius_px = largest_radius_px(config, tire)
        largest = Ellipse(tire.outer.x, tire.outer.y, radius_px, radius_px, 0)
        for edge, color in ((tire.outer, GOOD), (tire.bore, GOOD), (largest, DOUBT)):
            axes = 2 * scale * edge.semi_major_px, 2 * scale * edge.semi_minor_px
            box = (scale * edge.x, scale * edge.y), axes, edge.angle_deg
            cv2.ellipse(canvas, box, color, 2, cv2.LINE_AA)
    return canvas


def _jpeg(rgb: Pixels) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()
