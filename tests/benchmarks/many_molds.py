"""The inspection's time, and the service's memory, with many molds in the model.

    python -m tests.benchmarks.many_molds [--molds 200] [--tires 24] [--lights 1] [--service]

The demo's molds are joined by copies with other lettering, but of the same sizes and with the same
ribs, which is the worst case.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from linesvc.app.demo_model import demo_model_path
from linesvc.cli import _simulation
from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.training.model_file import load_model, save_model
from linesvc.vision.inspector import Inspector
from linesvc.vision.surface.recognition import MoldLibrary
from sim.bursts import molds_under, render_under
from sim.demo import running_demo
from sim.folder import SimFolder
from sim.line import Equipment
from sim.pool import render_pool
from sim.render.presets import line_scene


def with_molds(model, count):
    molds = list(model.library.molds)
    for number in range(len(molds), count):
        like = model.library.molds[number % len(model.library.molds)]
        turns = np.random.default_rng(number).random(like.signature.shape)
        turns[0] = 0  # Their ribs are alike too.
        signature = like.signature * np.exp(2j * np.pi * turns).astype(np.complex64)
        molds.append(replace(like, name=f"{number:06}", signature=signature))
    return replace(model, library=MoldLibrary(tuple(molds)))


def time_inspection(model, name, frames):
    inspector, times_s, demosaics_s, buffer = Inspector(Recipe(), model), [], [], frames[0].rgb()
    inspector.warm_up()
    for frame in frames * 5:
        started_s = time.perf_counter()
        inspector.inspect(frame)
        times_s.append(time.perf_counter() - started_s)
        for _ in range(3):
            started_s = time.perf_counter()
            frames[0].rgb(buffer)
            demosaics_s.append(time.perf_counter() - started_s)
    (p50_s, p99_s), unit_s = np.percentile(times_s, (50, 99)), np.median(demosaics_s)
    print(
        f"{name}: {1000 * p50_s:.1f} ms at p50, {p50_s / unit_s:.1f} demosaics; "
        f"{p99_s / unit_s:.1f} at p99"
    )


def measure_service(folder, path, tires, lights):
    pool, equipment = render_pool(1, tires, lights=lights), Equipment(lights=lights)
    pace = _simulation.pace(400 if lights == 1 else 1000, lights)
    with running_demo(
        SimFolder(folder), pool, path, pace, 1, "direct", lambda _: None, equipment=equipment
    ) as demo:
        demo.feed(2 * tires)
        demo.finish()
        main = psutil.Process(demo.service.process.pid)
        used = sum(each.memory_info().rss for each in (main, *main.children(recursive=True)))
    print(f"The service's processes: {used / 1e6:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--molds", type=int, default=200)
    parser.add_argument("--tires", type=int, default=24)
    parser.add_argument("--lights", type=int, default=1)
    parser.add_argument("--service", action="store_true", help="Also run it, for its memory.")
    arguments = parser.parse_args()
    lights = arguments.lights
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "many.model")
        save_model(with_molds(load_model(demo_model_path(silent, lights)), arguments.molds), path)
        print(f"The model: {path.stat().st_size / 1e6:.0f} MB")
        model = load_model(path)
        threadpool_limits(1)
        for name, molds in (("Known", range(molds_under(lights))), ("New", range(100, 200))):
            scenes = [line_scene(2 * n + 1, molds[n % len(molds)]) for n in range(arguments.tires)]
            time_inspection(model, f"{name} molds", [render_under(lights, s)[0] for s in scenes])
        if arguments.service:
            measure_service(Path(folder), path, arguments.tires, lights)


if __name__ == "__main__":
    main()
