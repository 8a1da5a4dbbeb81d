import gc
import os

import pytest
from hypothesis import settings

pytest_plugins = ["tests.drivers.mes.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """A full collection over all that is imported by now would outlast a device's timeout."""
    gc.freeze()


@pytest.fixture(autouse=True)
def keep_priority(monkeypatch):
    """A command that runs in this process must not slow the tests that come after it."""
    monkeypatch.setattr("psutil.Process.nice", lambda _process, _value=None: 0)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI installs every peer, so there a skipped peer test is a failure."""
    report = yield
    if report.skipped and item.get_closest_marker("peer") and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI must not skip a peer test: {report.longrepr}"
    return report
