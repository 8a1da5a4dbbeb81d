"""Applies changes to the real service at five tires a second, and counts what they cost.

python -m tests.benchmarks.changes [--changes 100] [--interval-ms 200] [--model FILE] [--busy N]

Each change has its own scale, which shows in what vision measures, and every other one rejects
all tires. With a model, such as the demo's sim-surface.model, every tenth change swaps that too.
With --busy, other processes load the cores, and after every ten changes as many tires pass with
none, to show what the load alone costs.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from linesvc.app.apply import hand_over
from linesvc.app.signature import Signature
from linesvc.config import load_station_config
from linesvc.domain.decision import judge
from linesvc.domain.values import Verdict
from linesvc.records.versions import VersionStore
from linesvc.training.model_file import load_model, save_model
from sim.demo import running_demo
from sim.folder import SimFolder
from sim.line import Pace
from sim.pool import render_pool


def mixed(records, data_dir):
    """Those that were not both measured and judged by the version that they name."""
    store, found = VersionStore(data_dir), []
    for record in records:
        if record.answer.verdict is not Verdict.UNINSPECTED:
            criteria = store.behind(record)[1].for_product(record.product_code)
            recipe, tire = criteria.recipe, record.findings.tire
            scale = tire.diameter_mm / (2 * tire.outer.semi_major_px)
            again = judge(record.findings, record.expectation, recipe, criteria.surface)
            if not math.isclose(scale, recipe.mm_per_px) or again != record.answer:
                found.append(record)
    return found


def _models(first: Path, folder: Path, count: int):
    """Files and IDs of models that differ too little to matter."""
    model = load_model(first)
    yield first, model.id
    for number in range(1, count):
        origin = model.origin.model_copy(update={"mm_per_px": 0.4 + number * 1e-6})
        path = folder / f"{number}.model"
        yield path, save_model(replace(model, origin=origin), path)


@contextmanager
def _busy(count):
    with ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(process.kill)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--changes", type=int, default=100)
    parser.add_argument("--interval-ms", type=float, default=200)
    parser.add_argument("--model", type=Path, metavar="FILE")
    parser.add_argument("--busy", type=int, default=0, metavar="PROCESSES")
    options = parser.parse_args()
    tires, first = [tire for tire in render_pool(1, 6) if tire.good], options.model
    with tempfile.TemporaryDirectory() as name:
        folder, pace = SimFolder(Path(name)), Pace(options.interval_ms)
        count = math.ceil(options.changes / 10)
        models = list(_models(first, folder.path, count)) if first else [(None, None)] * count
        with (
            running_demo(folder, tires, first, pace, 1, "direct", lambda _: None) as demo,
            _busy(options.busy),
        ):
            config, belt = load_station_config(folder.config), demo.line.belt
            demo.feed(math.inf)
            quiet = set()
            for number in range(options.changes):
                path, model_id = models[number // 10]
                keys = {"mm_per_px": 0.4 + (number + 1) * 1e-6}
                keys["tire_size_tolerance"] = 0 if number % 2 else 0.12
                tables = {
                    "recipe": config.recipe.model_copy(update=keys),
                    "surface": config.surface.model_copy(update={"model": path}),
                }
                edited = config.model_copy(update=tables)
                hand_over(
                    edited,
                    edited.criteria(model_id),
                    {},
                    Signature("benchmark", f"change {number}"),
                )
                demo.wait(lambda fed=belt.fed: belt.fed > fed, 5)
                if options.busy and number % 10 == 9:
                    quiet.update(range(belt.fed + 1, (until := belt.fed + 12) + 1))
                    demo.wait(lambda until=until: belt.fed >= until, 30)
            demo.feed(0)
            score, records = demo.finish(), demo.records()
        mixes = mixed(records, demo.data_dir)
    lost = [record for record in records if record.judgment.verdict is Verdict.UNINSPECTED]
    used = {record.versions for record in records}
    print(f"{len(records)} records of {len(demo.tires)} tires, judged by {len(used)} versions")
    print(f"with {len({each.model for each in used} - {None})} models; {len(mixes)} by a mix")
    print(f"uninspected: {len(lost)}", dict(Counter(each.judgment.summary[:6] for each in lost)))
    if quiet:
        in_quiet = sum(record.tire.number in quiet for record in lost)
        print(f"of those, {in_quiet} were among the {len(quiet)} tires that came with no change")
    sys.exit(bool(mixes or lost or score.broken_promises))


if __name__ == "__main__":
    main()
