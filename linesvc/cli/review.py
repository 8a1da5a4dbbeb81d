"""`linesvc review`: a page on which people mark kept frames as good or bad."""

import time

import click

from linesvc.cli import _options
from linesvc.cli._output import note
from linesvc.cli._period import period_options
from linesvc.cli._priority import give_way
from linesvc.cli._signals import stop_requested
from linesvc.config import Settings
from linesvc.domain.errors import InputError
from linesvc.domain.period import Period
from linesvc.files.lock import exclusive
from linesvc.quality.review_queue import ReviewQueue
from linesvc.records.history import open_history
from linesvc.records.reviewed_frames import training_folder
from linesvc.web.review import make_review_app
from linesvc.web.server import Server


@click.command()
@_options.config
@click.option("--by", default="", metavar="NAME", help="The reviewer; else the page asks.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8081,
    show_default=True,
    help="On web.host. 0 picks a free one.",
)
@period_options
def command(settings: Settings, period: Period, by: str, port: int) -> None:
    """Mark kept frames as good or bad in a browser. The service may be running."""
    data_dir, stopping = settings.station.data_dir, stop_requested()
    with open_history(data_dir):
        pass  # A wrong folder is refused before anything is written to it.
    give_way()
    busy = InputError(f"{data_dir}: a review is already running here; use its page")
    with exclusive(data_dir / "review.lock", busy):
        queue = ReviewQueue(settings, period)
        app = make_review_app(settings, queue, " ".join(by.split()))
        with open_history(data_dir) as history:
            queue.reshelve(history)
            queue.refill(history)
        for trouble in queue.reviews.troubles:
            note(trouble)
        with Server(app, settings.web.host, port, threads=1) as server:
            click.echo(
                f"Open {server.url} to review {len(queue.waiting()):,} frames. Ctrl+C stops."
            )
            while not stopping():
                time.sleep(0.1)
        if choices := queue.reviews.standing():
            click.echo(f"{len(choices):,} reviewed so far, for 'report --reviewed' and for")
            click.echo(f"'train --good-frames {training_folder(data_dir)}'")
