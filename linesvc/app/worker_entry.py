"""The one module that both processes import: neither should load the other's libraries."""

from linesvc.app.windows import prepare_process
from linesvc.config import StationConfig
from linesvc.station.worker.process import Pipe, die, sender
from linesvc.vision.surface.model import SurfaceModel


def worker_main(config: StationConfig, model: SurfaceModel | None, pipe: Pipe) -> None:
    prepare_process()
    send = sender(pipe)
    try:
        from linesvc.app.worker import run_worker

        run_worker(config, model, pipe, send)
    except Exception:
        die(send)
