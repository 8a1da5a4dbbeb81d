"""Keeps a command that works on pictures from taking a core from a running station."""

import sys

import cv2
import psutil


def give_way() -> None:
    cv2.setNumThreads(1)
    process = psutil.Process()
    if sys.platform == "win32":
        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        process.nice(max(process.nice(), 10))
