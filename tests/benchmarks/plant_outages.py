"""Kills Mosquitto and the MES at random under a running line, with an OPC UA server beside them.

python -m tests.benchmarks.plant_outages [--tires 2000] [--interval-ms 200]

The tires are rendered good ones, and the surface check is off.
"""

import argparse
import random
import tempfile
import threading
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from linesvc.domain.progress import silent
from linesvc.records.database import open_for_reading
from linesvc.records.outbox import backlog
from sim.demo import Demo
from sim.faults import SimFault
from sim.folder import SimFolder
from sim.line import Line, Pace, Ports
from sim.pool import render_pool
from sim.service_process import ServiceProcess
from tests.drivers.mqtt.mosquitto import Mosquitto, free_port

DEADLINE_MS = 1000
STORE_EACH_MESSAGE = (
    "persistence true\nautosave_on_changes true\nautosave_interval 1\nmax_queued_messages 0"
)


def kill_at_random(kill, revive, seed, done, kills):
    rng = random.Random(seed)
    while not done.wait(rng.uniform(0.5, 12)):
        kill()
        kills[seed] += 1
        done.wait(rng.uniform(0.2, 6))
        revive()


def run(path, tires, pace):
    folder, done, kills = SimFolder(path), threading.Event(), Counter()
    with ExitStack() as stack:
        enter = stack.enter_context
        general = f"{STORE_EACH_MESSAGE}\npersistence_location {path}/"
        broker = enter(Mosquitto(path, general=general))
        heard = enter(broker.subscribed())
        good = [tire for tire in render_pool(1, 4, silent) if tire.good]
        line = enter(Line(good, pace, 1, folder.token(), Ports()))
        folder.write_config(line.ports, pace, "direct", model=None)
        with folder.config.open("a") as config:
            config.write(f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}\ntls = false\n')
            config.write(f"[opcua]\nenabled = true\nport = {free_port()}\n")
        demo = Demo(line, enter(ServiceProcess(folder.config, id)), path / "data", lambda: False)
        demo.await_ready()
        mes_down = {SimFault.MES_DOWN}
        outages = [
            (broker.kill, broker.start, "broker"),
            (lambda: line.faults.update(mes_down), line.faults.clear, "MES"),
        ]
        killers = [threading.Thread(target=kill_at_random, args=(*o, done, kills)) for o in outages]
        stack.callback(lambda: [done.set(), *(killer.join() for killer in killers)])
        for killer in killers:
            killer.start()
        demo.feed(tires)
        demo.wait(lambda: line.belt.to_feed <= 0, float("inf"))
        done.set()
        score = demo.finish()
        records = demo.records()

        def missing():
            told = {body["resultId"]: body["route"] for name, body in heard if name == "result"}
            return sum(told.get(each.result_id) != each.route for each in records)

        demo.wait(lambda: not missing(), 30)
        with closing(open_for_reading(path / "data")) as database:
            owed = backlog(database)
    late = sum(each.latency_ms is None or each.latency_ms > DEADLINE_MS for each in records)
    repeats = sum(name == "result" for name, _ in heard) - len(records) + missing()
    print(score)
    print(f"{len(records)} records; killed: {dict(kills)}; still owed: {owed}")
    print(
        f"missing at the MES {score.mes_missing}, at the subscriber {missing()} ({repeats} repeats)"
    )
    print(f"{late} verdicts late; load {psutil.getloadavg()} on {psutil.cpu_count()} cores")
    print(Counter(reason.value for each in records for reason in each.judgment.reasons))
    return not (score.broken_promises or missing() or late)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tires", type=int, default=2000)
    parser.add_argument("--interval-ms", type=float, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        raise SystemExit(not run(Path(scratch), arguments.tires, Pace(arguments.interval_ms)))
