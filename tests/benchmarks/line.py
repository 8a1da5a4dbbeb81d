"""Measures the running service on the simulated line, over the real protocols.

python -m tests.benchmarks.line {pace,soak,recovery,kills,backlog} [--count N] [--lights 4]
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psutil

from linesvc.app.demo_model import demo_model_path
from linesvc.domain import clock
from linesvc.domain.progress import silent
from linesvc.domain.values import Verdict
from linesvc.records.database import open_for_reading, open_for_writing
from linesvc.records.outbox import Outbox
from linesvc.records.store import Store
from sim.bursts import length_s
from sim.camera.server import TRANSFER_S
from sim.demo import running_demo
from sim.faults import SimFault
from sim.folder import SimFolder
from sim.lights import LIGHTS
from sim.line import Equipment, Pace
from sim.pool import render_pool

PACE, BURST_PACE = Pace(interval_ms=200), Pace(interval_ms=1000)
FOREVER = float("inf")


def processes(demo):
    main = psutil.Process(demo.service.process.pid)
    return [main, *main.children(recursive=True)]


def footprint(demo):
    """The service's processes together: resident MB, threads, open files and sockets."""
    every = processes(demo)
    return (
        round(sum(each.memory_info().rss for each in every) / 1e6),
        sum(each.num_threads() for each in every),
        sum(each.num_fds() for each in every),
    )


def restart(demo):
    """Kill the service, and return the seconds until the PLC sees it ready again."""
    plc = demo.line.belt.plc
    demo.service.kill()
    time.sleep(2.2)  # Until the PLC has missed the heartbeat.
    demo.service.start()
    return seconds_until(demo, lambda: plc.station_ready)


def seconds_until(demo, done):
    start_s = clock.now_s()
    assert demo.wait(done, 600)
    return round(clock.now_s() - start_s, 2)


def pace(demo, count=2000):
    """Start-up time, idle load, and then five tires a second, or one burst."""
    print("ready after a warm start, s:", [restart(demo) for _ in range(3)])
    time.sleep(3)
    before_s = sum(sum(each.cpu_times()[:2]) for each in processes(demo))
    time.sleep(20)
    busy_s = sum(sum(each.cpu_times()[:2]) for each in processes(demo)) - before_s
    print(f"idle: {busy_s / 20:.1%} of a core")
    demo.feed(count)
    peak_mb = 0
    while not demo.wait(lambda: demo.line.belt.empty, 1):
        peak_mb = max(peak_mb, footprint(demo)[0])
    print("peak resident MB:", peak_mb)


def soak(demo, count=10_000):
    """Each figure is the median of 15 looks, since frames and files come and go."""
    demo.feed(count)
    for tenth in range(1, 11):
        until = count * tenth // 10 - 25
        demo.wait(lambda until=until: demo.line.belt.fed >= until, FOREVER)
        looks = [time.sleep(0.29) or footprint(demo) for _ in range(15)]
        medians = [sorted(column)[7] for column in zip(*looks, strict=True)]
        print(f"{count * tenth // 10} tires: MB, threads, files = {medians}", flush=True)


def recovery(demo, count=3):
    """From the end of each fault to the beam of the next tire that is judged."""
    demo.feed(FOREVER)
    links = ("plc-link-down", "plc-black-hole", "plc-stop", "camera-unplugged", "strobe-link-down")
    for fault in map(SimFault, (*links, "mes-down", "camera-crash")):
        times_s = []
        for _ in range(count):
            demo.line.faults.add(fault)
            time.sleep(0.3 if fault is SimFault.CAMERA_CRASH else random.uniform(3, 4))
            demo.line.faults.clear()
            back_s = clock.now_s()

            def judged(back_s=back_s):
                return [
                    tire.tracked.beam_s - back_s
                    for tire in demo.tires
                    if tire.tracked.beam_s > back_s and tire.tracked.verdict in (1, 2)
                ]

            seconds_until(demo, judged)
            times_s.append(round(judged()[0], 1))
        print(f"{fault}: inspecting again after {times_s} s", flush=True)


def kills(demo, count=50):
    """SIGKILL at random moments, start-up included. No record that was ever visible may go."""
    demo.feed(FOREVER)
    seen, lost = set(), set()
    for _ in range(count):
        time.sleep(random.uniform(0, 2.5))
        seen |= {record.result_id for record in demo.records()}
        demo.service.kill()
        lost |= seen - {record.result_id for record in demo.records()}
        with closing(open_for_reading(demo.data_dir)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        demo.service.start()
        if random.random() < 0.7:
            time.sleep(2.2)
            seconds_until(demo, lambda: demo.line.belt.plc.station_ready)
    print(f"{count} kills: {len(lost)} of {len(seen)} committed records lost, database sound")


def backlog(demo, count=100_000):
    """Tires keep coming while the outbox drains."""
    demo.feed(1)
    seconds_until(demo, lambda: any(record.route for record in demo.records()))
    (sample,) = demo.records()
    demo.line.faults.add(SimFault.MES_DOWN)
    with closing(open_for_writing(demo.data_dir)) as database:
        Store(database).save(
            replace(sample, result_id=f"old-{n}", tire=replace(sample.tire, boot=0, number=n))
            for n in range(count)
        )
        demo.line.faults.clear()
        demo.feed(FOREVER)
        start_s = clock.now_s()
        while Outbox(database).counts()[0] > 20:
            time.sleep(2)
    print(f"{count} reports drained in {clock.now_s() - start_s:.0f} s")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (pace, soak, recovery, kills, backlog)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--count", type=int)
    parser.add_argument("--lights", type=int, choices=(1, 3, 4), default=1)
    arguments = parser.parse_args()
    lights = arguments.lights
    usual, size, light = (PACE, 30, "standard") if lights == 1 else (BURST_PACE, 10, "armed")
    tires, model = render_pool(1, size, lights=lights), demo_model_path(silent, lights)
    equipment = Equipment(light=LIGHTS[light], lights=lights)
    with (
        tempfile.TemporaryDirectory() as folder,
        running_demo(
            SimFolder(Path(folder)), tires, model, usual, 1, "genicam", id, equipment=equipment
        ) as demo,
    ):
        jobs[arguments.job](demo, *filter(None, [arguments.count]))
        if demo.line.belt.to_feed == FOREVER:
            demo.feed(0)
        score = demo.finish()
        judgments = [record.judgment for record in demo.records()]
        print(score)
        waited_ms = usual.delay_ms + 1000 * (length_s(lights) + TRANSFER_S)
        print(f"the latency includes {waited_ms:.0f} ms of delay and transfer")
        print(Counter(each.reasons for each in judgments if each.verdict is Verdict.UNINSPECTED))
