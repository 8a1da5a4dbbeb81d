"""Runs the service with each of the 15 swaps of `run --simulate`, against the tests' peers.

Needs LINESVC_SNAP7_PEER, as the tests do. Fails unless each swap passes tires, all flagged.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from tests.system import peers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--swaps", type=int, default=15, help="only the first so many")
    parser.add_argument("--tires", type=int, default=3, help="that must pass in each")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as pictures:
        peers.photograph(Path(pictures))
        for devices in peers.SWAPS[: options.swaps]:
            with (
                tempfile.TemporaryDirectory() as folder,
                peers.peer_station(Path(folder), pictures) as station,
            ):
                records = peers.run_swapped(station, devices, options.tires)
            released = sum(tire.exit.name == "RELEASED" for tire in station.belt.gone)
            verdicts = dict(Counter(str(record.judgment.verdict) for record in records))
            print(f"{'+'.join(devices):22} {verdicts}, released by the real PLC: {released}")
            assert all(record.simulated for record in records)
            assert not released


if __name__ == "__main__":
    main()
