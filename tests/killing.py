"""Kills a job between two of its changes to the disk, as a power cut or `kill -9` would."""

import itertools
import os
import sys
import time
import traceback

import pytest

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="the job runs in a forked process")

_CHANGES = ("os.rename", "os.remove")
_KILLED, _FAILED = 9, 1


def killed_at(step, job, meanwhile=lambda: None):
    """Run `job` in a child that dies ahead of that change. False if it was done before then."""
    sys.stdout.flush()
    if not (pid := os.fork()):
        steps = itertools.count()

        def hook(event, _arguments):
            if event in _CHANGES and next(steps) == step:
                os._exit(_KILLED)

        sys.addaudithook(hook)
        try:
            job()
        except BaseException:
            os.write(2, traceback.format_exc().encode())
            os._exit(_FAILED)
        os._exit(0)
    while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
        meanwhile()
        time.sleep(0.002)
    status = os.waitstatus_to_exitcode(ended[1])
    assert status in (0, _KILLED), "the job failed"
    return status == _KILLED
