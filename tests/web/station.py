"""A status that a test can change."""

from urllib.parse import urlsplit

from linesvc.domain import clock
from linesvc.domain.faults import PLC_BYPASS
from linesvc.domain.status import Alarm, Status
from linesvc.domain.values import Verdict
from tests.quality.samples import NOON


class Loop:
    def __init__(self):
        self.age_s = 0.0
        self.ready = True
        self.simulated = False
        self.faults = []
        self.links = dict.fromkeys(("plc", "camera", "strobe", "mes", "disk"), True)

    def __call__(self):
        alarms = tuple(
            Alarm(fault, "<script>alert(1)</script>", NOON, bypassed=PLC_BYPASS in self.faults)
            for fault in self.faults
        )
        counts = {Verdict.PASS: 1999, Verdict.REJECT: 1}
        taken_s = clock.now_s() - self.age_s
        return Status(taken_s, self.ready, self.simulated, alarms, self.links, counts)


def on_port_of(server, settings):
    web = settings.web.model_copy(update={"port": urlsplit(server.url).port})
    return settings.model_copy(update={"web": web})
