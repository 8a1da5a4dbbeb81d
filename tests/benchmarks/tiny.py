"""Gives every benchmark a tiny run, so that none rots. The figures mean nothing.

python -m tests.benchmarks.tiny [--timed | --no-timed] [NAME...]
"""

import argparse
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDER = Path(__file__).parent
SIDE_BY_SIDE = {
    "line": "backlog --count 1",
    "swaps": "--swaps 1 --tires 1",
    "large_database": "--records 300 --seconds 0.01",
    "many_molds": "--molds 5 --tires 1",
    "evidence_cost": "--tires 1",
    "mark_finding": "--tires 1 --line",
    "mark_grades": "--count 10 --published",
    "mark_cameras": "--tires 1",
    "tire_finding": "--tires 2 --megapixels 1",
    "wear_warning": "--runs 1 --steady-runs 1",
    "wrong_tire": "--tires 2",
    # These train, which is never quick.
    "real_tires": "--help",
    "surface_close_ups": "--help",
    "surface_stages": "--help",
    "surface_whole_tires": "--help",
}
# These fail if a verdict is late.
ALONE = {"changes": "--changes 2 --interval-ms 600", "plant_outages": "--tires 2 --interval-ms 600"}
ARGUMENTS = SIDE_BY_SIDE | ALONE


def unlisted():
    scripts = (path for path in FOLDER.glob("*.py") if "__main__" in path.read_text("utf-8"))
    return {path.stem for path in scripts} - {*ARGUMENTS, Path(__file__).stem}


def passes(name):
    command = [sys.executable, "-m", f"tests.benchmarks.{name}", *ARGUMENTS[name].split()]
    start_s = time.monotonic()
    done = subprocess.run(command, cwd=FOLDER.parents[1], capture_output=True, text=True)
    outcome = f"FAILED\n{done.stdout}{done.stderr}" if done.returncode else "ok"
    print(f"{name:20} {time.monotonic() - start_s:5.1f} s  {outcome}", flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(ARGUMENTS))
    parser.add_argument("--timed", action=argparse.BooleanOptionalAction, help="only ALONE, or not")
    options = parser.parse_args()
    names = [name for name in options.names if options.timed in (None, name in ALONE)]
    if strays := unlisted() | (set(options.names) - set(ARGUMENTS)):
        parser.error(f"no tiny run is listed for {', '.join(sorted(strays))}")
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(passes, (name for name in names if name not in ALONE)))
    results += [passes(name) for name in names if name in ALONE]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
