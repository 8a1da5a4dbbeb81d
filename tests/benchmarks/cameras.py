"""What other cameras make of a linear RGB picture. No network was fitted on any of these."""

import cv2
import numpy as np


def jpeg(rgb):
    return cv2.imdecode(
        cv2.imencode(".jpg", rgb, (cv2.IMWRITE_JPEG_QUALITY, 70))[1], cv2.IMREAD_COLOR
    )


def pale(rgb):
    gray = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(rgb, 0.55, gray, 0.45, 0)


def overexposed(rgb):
    return cv2.LUT(rgb, np.uint8(255 * np.linspace(0, 2.5, 256).clip(0, 1) ** (1 / 2.2)))


def sharpened(rgb):
    return cv2.addWeighted(rgb, 2.2, cv2.GaussianBlur(rgb, (0, 0), 1.5), -1.2, 0)


def tinted(rgb):
    return cv2.transform(rgb, np.diag([0.75, 1.05, 1.3]))


def soft(rgb):
    return cv2.GaussianBlur(rgb, (0, 0), 1)


def coarse(rgb):
    """To 1.1 mm per pixel, from 0.4."""
    return cv2.resize(rgb, None, fx=0.4 / 1.1, fy=0.4 / 1.1, interpolation=cv2.INTER_AREA)


CAMERAS = {
    "as rendered": (),
    "JPEG": (jpeg,),
    "pale": (pale,),
    "sharpened": (sharpened,),
    "tinted": (tinted,),
    "coarse": (coarse,),
    "pale, tinted, sharpened, JPEG": (pale, tinted, sharpened, jpeg),
    "overexposed, pale, coarse, soft, JPEG": (overexposed, pale, coarse, soft, jpeg),
}


def through(rgb, steps):
    for step in steps:
        rgb = step(rgb)
    return rgb
