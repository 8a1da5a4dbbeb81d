"""What light, lens and sensor make of a sharp, evenly lit scene."""

import cv2
import numpy as np

from linesvc.domain.frame import Frame, Pixels
from sim.render.scene import Camera

_UNIT_GAIN = 160  # Gains travel as bytes, which OpenCV multiplies fastest.
_NOISE_TILE_PX = 509


def photograph(scene: Pixels, camera: Camera, rng: np.random.Generator) -> Frame:
    """The frame that the camera delivers for a whole RGB scene."""
    pixels = through_lens(scene, camera)
    if camera.noise:
        sides = [min(side, _NOISE_TILE_PX) for side in pixels.shape]
        tile = rng.standard_normal(sides, np.float32) * camera.noise + 128.5
        extra = [max(side - _NOISE_TILE_PX, 0) for side in pixels.shape[:2]]
        noise = cv2.copyMakeBorder(tile.astype(np.uint8), 0, extra[0], 0, extra[1], cv2.BORDER_WRAP)
        pixels = np.asarray(cv2.addWeighted(pixels, 1, noise, 1, -128))
    if camera.gamma != 1:
        curve = np.rint(255 * np.linspace(0, 1, 256) ** (1 / camera.gamma)).astype(np.uint8)
        pixels = np.asarray(cv2.LUT(pixels, curve))
    return Frame(pixels, "BayerRG8" if camera.bayer else "RGB8", simulated=True)


def through_lens(scene: Pixels, camera: Camera, left_px: int = 0, top_px: int = 0) -> Pixels:
    """Light, blur and color filters, without noise. A part of a scene starts at even pixels."""
    height, width = scene.shape[:2]
    x = np.linspace(left_px, left_px + width, 48) / camera.width_px * 2 - 1
    y = np.linspace(top_px, top_px + height, 48)[:, None] / camera.height_px * 2 - 1
    light = 1 + camera.light_slope[0] * x + camera.light_slope[1] * y
    light -= camera.light_falloff[0] * x**2 + camera.light_falloff[1] * y**2
    gains = np.clip(light[..., None] * camera.gain * _UNIT_GAIN + 0.5, 0, 255).astype(np.uint8)
    lit = cv2.multiply(scene, cv2.resize(gains, (width, height)), scale=1 / _UNIT_GAIN)
    blurred = np.asarray(cv2.GaussianBlur(lit, (0, 0), camera.blur_px), np.uint8)
    return mosaic(blurred) if camera.bayer else blurred


def mosaic(rgb: Pixels) -> Pixels:
    """BayerRG8: even rows go red, green, red, and odd rows green, blue, green."""
    raw = rgb[..., 1].copy()
    raw[0::2, 0::2] = rgb[0::2, 0::2, 0]
    raw[1::2, 1::2] = rgb[1::2, 1::2, 2]
    return raw
