"""A camera that plays the pictures of a folder in turn, for trials without hardware."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from drivers.camera.device import Value
from linesvc.domain.clock import now_s
from linesvc.domain.errors import InputError
from linesvc.domain.faults import CAMERA_NO_FRAME, CAMERA_SETUP, FaultError
from linesvc.domain.frame import Frame
from linesvc.files.pictures import pictures_in, read_frame


class FolderCamera:
    simulated = True

    def __init__(self, folder: Path) -> None:
        self.remarks: list[str] = []
        self._folder = folder
        self._paths: list[Path] = []
        self._played = 0

    def open(self) -> None:
        try:
            self._paths = pictures_in(self._folder)
        except InputError as error:
            raise FaultError(CAMERA_SETUP, f"{error}; correct camera.folder") from None
        if not self._paths:
            raise FaultError(CAMERA_SETUP, f"{self._folder} holds no pictures")

    def check(self) -> None:
        if not self._paths or not self._folder.is_dir():
            raise FaultError(CAMERA_SETUP, f"{self._folder} cannot be read")

    def link_remarks(self) -> list[str]:
        return []

    def balancing(self, red: float, blue: float) -> list[dict[str, Value]]:
        return []

    def capture(
        self, not_before_s: float, not_after_s: float, flash: Callable[[], None] = lambda: None
    ) -> tuple[Frame, float]:
        self.check()
        time.sleep(max(0.0, not_before_s - now_s()))
        flash()
        exposed_s = min(max(now_s(), not_before_s), not_after_s)
        self._played += 1
        try:
            frame = read_frame(self._paths[(self._played - 1) % len(self._paths)])
        except InputError as error:
            raise FaultError(CAMERA_NO_FRAME, str(error)) from None
        # No sensor gives the same bytes twice, and the station refuses a picture that it has
        # seen. So the lowest bits of the first row count the frames.
        row = frame.pixels[0].reshape(-1)
        for bit in range(min(32, row.size)):
            row[bit] = row[bit] & 0xFE | self._played >> bit & 1
        return replace(frame, simulated=True), exposed_s

    def close(self) -> None:
        self._paths = []
