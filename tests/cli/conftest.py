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


@pytest.fixture(scope="session")
def demo_model():
    return demo_model_path(silent)
