import json

import pytest
from click.testing import CliRunner

from linesvc.app.demo_model import demo_model_path
from linesvc.cli import main
from linesvc.domain.progress import silent


@pytest.fixture(scope="session")
def cli():
    """Runs a command. With --json, the result's `lines` holds what it printed."""

    def run(*arguments):
        result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
        if "--json" in arguments:
            result.lines = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


@pytest.fixture(scope="module")
def demo_model(tmp_path_factory):
    """The demo's model, trained into a cache folder of the tests' own."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("cache")))
        yield demo_model_path(silent)
