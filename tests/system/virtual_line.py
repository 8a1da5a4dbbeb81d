"""A line on the virtual clock that a test steers by hand."""

import itertools

from tests.system.virtual_run import Run
from tests.system.virtual_service import SETTINGS
from tests.system.virtual_world import PcFault


class VirtualLine(Run):
    """Every tire is good, and nothing goes wrong unasked."""

    def __init__(self, monkeypatch):
        super().__init__(0, kinds=[])
        monkeypatch.setattr("linesvc.domain.clock.now_s", lambda: self.world.now_s)

    def start(self, **settings):
        self.settings = SETTINGS.model_copy(update=settings)
        self.plc, self.faults = self.world.belt.plc, self.world.faults
        self.world.belt._products = [each for each in self.world.belt._products if each.good]
        self.live(lambda: self.plc.station_ready)
        return self

    def feed(self, count, *faults_meanwhile):
        """Returns those tires, once they have left the belt."""
        before = len(self.audit.tires)
        self.faults.update(faults_meanwhile)
        self.world.belt.to_feed = count
        self.live(lambda: self.world.belt.empty)
        self.faults.difference_update(faults_meanwhile)
        self.pause(3)
        return self.audit.tires[before:]

    def send(self, barcode, product, *faults_meanwhile):
        """One tire with this barcode. Returns its record."""
        belt = self.world.belt
        belt.barcodes = itertools.chain([barcode], belt.barcodes)
        belt._deck.append(product)
        self.feed(1, *faults_meanwhile)
        return self.stored[-1]

    def restart(self):
        self.inject(PcFault.KILLED, 0.1)
        self.pause(3)

    def raised(self, fault):
        return [each for each in self.service.alarms if each.fault == fault and not each.cleared_at]

    @property
    def standing(self):
        return {alarm.fault for alarm in self.service.control.status().alarms}

    @property
    def stored(self):
        return self.service.store.latest(999)

    def outcomes(self):
        return [(each.judgment.verdict, each.judgment.reasons, each.route) for each in self.stored]
