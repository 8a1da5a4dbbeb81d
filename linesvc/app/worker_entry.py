"""The one module that both processes import: neither should load the other's libraries."""

from linesvc.app.windows import prepare_process
from linesvc.config import StationConfig
from linesvc.station.worker.process import Pipe, die, sender


def worker_main(config: StationConfig, pipe: Pipe) -> None:
    prepare_process()
    send = sender(pipe)
    try:
        from linesvc.app.worker import run_worker

        run_worker(config, pipe, send)
    except Exception:
        die(send)
