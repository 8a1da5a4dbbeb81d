"""What the pages share: the station's files, its camera, and the job that is under way."""

from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote

from flask import redirect, request
from werkzeug import Response

from linesvc.app.signature import Signature
from linesvc.domain.progress import Progress
from linesvc.setup.jobs import Jobs, Work
from linesvc.setup.station_files import StationFiles
from linesvc.setup.survey import Survey
from linesvc.setup.viewfinder import Viewfinder

NAME_COOKIE = "linesvc-setup-name"

_QUICK_S = 2.0  # A job that ends so soon shows its outcome on the very next page.


@dataclass
class Desk:
    """`job_page` is the page that started the latest job, and that shows how it ended."""

    files: StationFiles
    survey: Survey
    viewfinder: Viewfinder = field(default_factory=Viewfinder)
    jobs: Jobs = field(default_factory=Jobs)
    job_page: str = ""

    def start(self, title: str, work: Work, page: str) -> Response:
        """Answer a form. The camera is let go meanwhile, since a job may need it."""

        def alone(progress: Progress) -> str:
            with self.viewfinder.paused():
                return work(progress)

        self.jobs.start(title, alone)
        self.job_page = page.partition("?")[0]
        self.jobs.wait(_QUICK_S)
        return redirect(page, 303)

    def start_signed(
        self, reason: str, work: Callable[[Signature, Progress], str], page: str
    ) -> Response:
        """Likewise, under the name that the form gives."""
        signature = Signature.typed(request.form.get("by", ""), reason, ("your name", "a reason"))
        response = self.start("Working", lambda progress: work(signature, progress), page)
        response.set_cookie(NAME_COOKIE, quote(signature.by), httponly=True, samesite="Strict")
        return response
