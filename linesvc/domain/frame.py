"""What a camera delivers of one tire: one picture, or one under each of several lights."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.expectation import TireSize

Pixels = NDArray[np.uint8]

# OpenCV's two-letter names start from the second row and column, so they swap red and blue.
DEMOSAIC = {
    "BayerRG8": cv2.COLOR_BayerRGGB2RGB,
    "BayerGR8": cv2.COLOR_BayerGRBG2RGB,
    "BayerGB8": cv2.COLOR_BayerGBRG2RGB,
    "BayerBG8": cv2.COLOR_BayerBGGR2RGB,
}


@dataclass(frozen=True)
class Frame:
    """A Bayer mosaic (height, width), or with `pixel_format` RGB8 (height, width, 3).

    A frame that the station kept has the `stated_size` of its tire, if the MES gave one. In a
    burst, `pixels` is the first shot and the others follow in `later`, each under its own light.
    The tire moves between them. Findings give its places as the first shot has them.
    """

    pixels: Pixels
    pixel_format: str = "RGB8"
    simulated: bool = False
    stated_size: TireSize | None = None
    later: tuple[Pixels, ...] = ()

    @property
    def shots(self) -> list["Frame"]:
        """Each picture by itself, in the order taken."""
        return [replace(self, pixels=each, later=()) for each in (self.pixels, *self.later)]

    @property
    def size_bytes(self) -> int:
        return sum(each.nbytes for each in (self.pixels, *self.later))

    def in_color(self) -> "Frame":
        """Each shot, so that any viewer can show it."""
        first, *later = (shot.rgb() for shot in self.shots)
        return replace(self, pixels=first, pixel_format="RGB8", later=tuple(later))

    def rgb(self, out: Pixels | None = None) -> Pixels:
        """The first picture in color. A mosaic is developed into `out`, if that fits."""
        if self.pixel_format == "RGB8":
            return self.pixels
        return np.asarray(cv2.cvtColor(self.pixels, DEMOSAIC[self.pixel_format], dst=out))
