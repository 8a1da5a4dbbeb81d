"""Builds the worker, inside its own process."""

import logging
import os
import signal
import sys

import cv2
from threadpoolctl import threadpool_limits

from linesvc.app.factories.camera import make_camera
from linesvc.app.factories.strobe import make_strobe
from linesvc.app.lettering import make_lettering
from linesvc.app.vision import Vision
from linesvc.config import StationConfig
from linesvc.domain.faults import FaultError
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Record
from linesvc.records.evidence import EvidenceWriter
from linesvc.records.versions import VersionStore
from linesvc.station.messages import Health
from linesvc.station.worker.acquisition import Acquisition
from linesvc.station.worker.inspection import Inspection
from linesvc.station.worker.process import Pipe, serve
from linesvc.station.worker.signals import Send


def run_worker(config: StationConfig, pipe: Pipe, send: Send) -> None:
    # A console or a service manager signals every process. The supervisor ends this one.
    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    logging.disable()
    sys.setswitchinterval(0.001)  # The trigger must not wait 5 ms a call for the vision thread.
    cv2.setNumThreads(1)
    threadpool_limits(1)

    def on_evidence_health(error: FaultError | None) -> None:
        send(Health("evidence", (error,) if error else ()))

    vision = Vision(VersionStore(config.station.data_dir))
    on_evidence_health(None)
    data_dir, timing = config.station.data_dir, config.timing
    patience_s = (timing.deadline_ms - timing.delay_ms) / 1000
    with EvidenceWriter(
        data_dir,
        config.evidence,
        config.recipe,
        on_evidence_health,
        lambda warnings: send(Health("archive", warnings)),
        make_lettering(config.station),
    ) as evidence:

        def keep(record: Record, frame: Frame, recipe: Recipe | None) -> None:
            evidence.submit(record, frame, recipe, vision.developed(frame))

        acquisition = Acquisition(make_camera(config), make_strobe(config), send)
        inspection = Inspection(vision.inspect, keep, send, patience_s)
        serve(pipe, send, acquisition, inspection, vision.prepare)
    os._exit(0)  # A thread may be stuck in the camera's library.
