"""Writes words into pictures, in the reader's language."""

from dataclasses import dataclass, field

import cv2

from linesvc.domain.frame import Pixels
from linesvc.domain.phrases import ENGLISH, Language

Color = tuple[int, int, int]

PLAIN, BOLD = 400, 600


@dataclass(frozen=True)
class Lettering:
    """`face` must have the language's letters. OpenCV's own has Latin and Cyrillic ones."""

    language: Language = ENGLISH
    face: cv2.FontFace = field(default_factory=lambda: cv2.FontFace("sans"))

    def width_px(self, text: str, size_px: int, weight: int = PLAIN) -> int:
        return cv2.getTextSize((0, 0), self.language(text), (0, 0), self.face, size_px, weight)[2]

    def fitted(self, text: str, size_px: int, room_px: int, weight: int = PLAIN) -> int:
        """This size, or a smaller one at which the text fits. Translations run longer."""
        width_px = max(self.width_px(text, size_px, weight), 1)
        return max(min(size_px, size_px * room_px // width_px), 1)

    def write(
        self,
        canvas: Pixels,
        text: str,
        origin: tuple[int, int],
        size_px: int,
        color: Color,
        weight: int = PLAIN,
    ) -> None:
        """`origin` is the left end of the baseline."""
        cv2.putText(canvas, self.language(text), origin, color, self.face, size_px, weight)


IN_ENGLISH = Lettering()
