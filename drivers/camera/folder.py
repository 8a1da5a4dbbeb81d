"""A camera that plays the pictures of a folder in turn, for trials without hardware."""

import time
from dataclasses import replace
from pathlib import Path

from drivers.camera.device import Value
from linesvc.domain.burst import describe_lights
from linesvc.domain.clock import now_s
from linesvc.domain.errors import InputError
from linesvc.domain.faults import CAMERA_NO_FRAME, CAMERA_SETUP, FaultError
from linesvc.domain.frame import Frame
from linesvc.domain.ports.imaging import Flash
from linesvc.files.pictures import pictures_in, read_frame


class FolderCamera:
    simulated = True

    def __init__(self, folder: Path, lights: int = 1) -> None:
        self.remarks: list[str] = []
        self._folder = folder
        self._lights = lights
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
        self, not_before_s: float, not_after_s: float, flash: Flash = lambda _: None
    ) -> tuple[Frame, tuple[float, ...]]:
        self.check()
        time.sleep(max(0.0, not_before_s - now_s()))
        for light in range(self._lights):
            flash(light)
        exposed_s = min(max(now_s(), not_before_s), not_after_s)
        self._played += 1
        path = self._paths[(self._played - 1) % len(self._paths)]
        try:
            frame = read_frame(path)
        except InputError as error:
            raise FaultError(CAMERA_NO_FRAME, str(error)) from None
        if len(frame.shots) != self._lights:
            lights = describe_lights(len(frame.shots))
            detail = f"{path} was taken under {lights}, and strobe.lights is {self._lights}"
            raise FaultError(CAMERA_NO_FRAME, detail)
        # No sensor gives the same bytes twice, and the station refuses a picture that it has
        # seen. So the lowest bits of the first row count the frames.
        for shot in frame.shots:
            row = shot.pixels[0].reshape(-1)
            for bit in range(min(32, row.size)):
                row[bit] = row[bit] & 0xFE | self._played >> bit & 1
        return replace(frame, simulated=True), (exposed_s,) * self._lights

    def close(self) -> None:
        self._paths = []
