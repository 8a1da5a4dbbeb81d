"""The processor time and disk space that a tire's evidence takes, on rendered 5 MP tires.

python -m tests.benchmarks.evidence_cost [--tires N]
"""

import argparse
import statistics
import time
from collections import defaultdict
from datetime import UTC, datetime

import cv2
import numpy as np

from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Judgment, Record, TireId, Verdict, Versions
from linesvc.records.evidence_pictures import encode_frame, make_bundle
from linesvc.records.sidewall_picture import encode_sidewall
from linesvc.vision.burst import Developed
from linesvc.vision.inspector import Inspector
from sim.pool import expose, render_pool


def main(tires: int) -> None:
    cv2.setNumThreads(1)
    recipe, rng, rgb = Recipe(), np.random.default_rng(0), None
    costs = defaultdict(list)
    for tire in render_pool(seed=0, count=tires):
        frame = Frame(expose(tire, 0, 1, rng), "BayerRG8", simulated=True)
        record = Record(
            "id",
            datetime.now(UTC),
            "bench",
            TireId(1, 1, "0048213977"),
            Judgment(Verdict.PASS, (), ""),
            tire.expectation,
            Inspector(recipe, None).inspect(frame),
            SurfaceMode.OFF,
            Versions("1.0.0", recipe.id, None),
            simulated=True,
        )
        start_s = time.thread_time()
        rgb = frame.rgb(rgb)
        size = len(make_bundle(record, Developed(rgb), recipe))
        costs["overlay and patches"].append((time.thread_time() - start_s, size))
        start_s = time.thread_time()
        size = len(encode_sidewall(rgb, record.findings.tire))
        costs["sidewall"].append((time.thread_time() - start_s, size))
        for name, compress in (("frame, compressed", True), ("frame, stored", False)):
            start_s = time.thread_time()
            size = len(encode_frame(frame, compress))
            costs[name].append((time.thread_time() - start_s, size))
    for name, samples in costs.items():
        times_s, sizes = zip(*samples, strict=True)
        print(
            f"{name:<20} {statistics.median(times_s) * 1e3:5.1f} ms {np.mean(sizes) / 1e3:6.0f} kB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tires", type=int, default=20)
    main(parser.parse_args().tires)
