"""Molds and cracks made of close-up photographs of real tires, for the renderer."""

import functools
from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.files.pictures import read_frame
from linesvc.training.datasets import sorted_pictures

TILE_PX, TILES, FADE_PX = 300, 17, 40  # A pixel is then about 0.4 mm.
CRACK_PX = 200


@dataclass
class Photographs:
    """Groups of overlapping photographs of good rubber, and one of each cracked group."""

    good: list
    cracked: list

    @classmethod
    def read(cls, folder, groups_file, seed):
        groups = defaultdict(list)
        for picture in sorted_pictures(folder, groups_file, lambda _: None):
            groups[picture.group].append(picture)
        shuffled = np.random.default_rng(seed).permutation(list(groups))
        mixed = [groups[group] for group in shuffled]
        good = [
            [p.path for p in each if not p.defective] for each in mixed if not each[0].defective
        ]
        return cls(good, [each[0].path for each in mixed if each[0].defective])

    def mold(self, paths):
        """The logarithm of a factor on the rubber's brightness, all around the tire."""
        step = TILE_PX - FADE_PX
        ring = np.zeros((TILE_PX, TILES * step), np.float32)
        for place, path in enumerate(paths):
            columns = (place * step + np.arange(TILE_PX)) % ring.shape[1]
            ring[:, columns] += _relief(path) * _fade(TILE_PX, FADE_PX)
        return ring

    def with_crack(self, ring, index, rng):
        """The cracks are laid over the mold's relief, which stays, so that only they can tell."""
        margin = (TILE_PX - CRACK_PX) // 2
        crack = _relief(self.cracked[index])[margin:-margin, margin:-margin]
        fade = _fade(CRACK_PX, FADE_PX // 2)
        ring, left = ring.copy(), rng.integers(ring.shape[1] - CRACK_PX)
        ring[margin:-margin, left : left + CRACK_PX] += crack * fade * fade[:, None]
        return ring


@functools.cache
def _relief(path):
    gray = cv2.cvtColor(read_frame(path).rgb(), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(gray, (TILE_PX, TILE_PX), interpolation=cv2.INTER_AREA)
    log = np.log(small + np.float32(4))
    return log - cv2.GaussianBlur(log, (0, 0), 12)


def _fade(length, over):
    steps = np.arange(length) + 0.5
    return (np.minimum(steps, steps[::-1]) / over).clip(0, 1).astype(np.float32)
