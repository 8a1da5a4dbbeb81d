import re

import pytest

from linesvc.setup.desk import Desk
from linesvc.setup.site import make_setup_app
from linesvc.setup.station_files import StationFiles
from linesvc.setup.survey import Survey
from tests.quality.samples import words
from tests.web.conftest import browser, page  # noqa: F401


class Pages:
    """The set-up pages of one config, without a browser."""

    def __init__(self, config, scratch):
        files = StationFiles(config)
        self.desk = Desk(files, Survey(files, scratch))
        self.client = make_setup_app(self.desk, "", scratch).test_client()
        self.token = re.search(r'"token" value="(\w+)"', self.client.get("/links").text)[1]

    def read(self, path):
        """Once the survey has caught up."""
        self.desk.survey.rounds.wait()
        self.desk.survey.refresh()
        self.desk.survey.rounds.wait()
        return words(self.client.get(path).text)

    def post(self, path, form=None, **fields):
        """The job, once it has ended."""
        fields = {"token": self.token, "by": "Zoë", **(form or {}), **fields}
        reply = self.client.post(path, data=fields)
        assert reply.status_code == 303, words(reply.text)
        self.desk.jobs.wait()
        return self.desk.jobs.latest


@pytest.fixture
def open_pages(tmp_path_factory):
    opened = []

    def opening(config):
        opened.append(Pages(config, tmp_path_factory.mktemp("scratch")))
        return opened[-1]

    yield opening
    for each in opened:
        each.desk.viewfinder.close()
        each.desk.survey.rounds.wait()
