"""An evaluation as one HTML file that needs nothing else."""

import base64
from pathlib import Path

import cv2
import jinja2

from linesvc.domain.text import printable
from linesvc.files.atomic import replacing
from linesvc.files.pictures import read_frame
from linesvc.training.evaluation.metrics import Metrics, Scored
from linesvc.vision.burst import develop

_MISTAKES_A_CLASS = 12
_THUMBNAIL_PX = 480


def write_page(path: Path, metrics: Metrics, subject: str) -> None:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters["printable"] = printable
    close_ups = metrics.scored[0].detail is None
    html = pages.get_template("page.html").render(
        subject=subject,
        metrics=metrics,
        fusion=[(n / 20, metrics.accuracy_with(n / 20)) for n in range(21)] if close_ups else None,
        shown=_MISTAKES_A_CLASS,
        images=_images,
    )
    with replacing(path) as draft:
        draft.write_text(html, encoding="utf-8")


def _images(one: Scored) -> list[str]:
    rgb = develop(read_frame(one.picture.path)).rgb
    shrink = min(_THUMBNAIL_PX / max(rgb.shape), 1)
    size = [max(round(side * shrink), 1) for side in rgb.shape[1::-1]]
    small = cv2.cvtColor(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
    details = [] if one.detail is None else [cv2.convertScaleAbs(one.detail[..., ::-1], alpha=2)]
    return [_data_url(picture) for picture in (small, *details)]


def _data_url(picture: cv2.typing.MatLike) -> str:
    jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 88))[1]
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()
