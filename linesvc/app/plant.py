"""Wires the station to the plant: where expectations come from, and where records go."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from linesvc.app.factories.plant import make_destinations, make_mes, make_opcua, make_product_table
from linesvc.config import StationConfig
from linesvc.domain import clock
from linesvc.domain.errors import InputError
from linesvc.domain.expectation import Expectation
from linesvc.domain.phrases import say
from linesvc.domain.ports.mes import Destination
from linesvc.domain.status import Status
from linesvc.domain.values import Record
from linesvc.records.database import open_for_writing
from linesvc.records.outbox import Outbox
from linesvc.station.messages import Event, Health, Simulated
from linesvc.station.reporter import IDLE_S, Reporter
from linesvc.web.state import StateWatch

_MOST_FIELDS_NAMED = 20
_LOOK_AGAIN_S = 0.1
_STOP_LIMIT_S = 3.0  # A report that is cut short is sent again.


class Plant:
    """Every link has its own thread, and only `look_up` and `close` ever wait for one."""

    def __init__(self, config: StationConfig) -> None:
        """Raises `ConfigError`, and connects to nothing."""
        self._config = config
        self._status = Status(clock.now_s(), False, False, (), {}, {}, stands_back=True)
        self._watch = StateWatch(lambda: self._status)
        self._unknown_fields: list[str] = []
        self._naming = threading.Lock()
        self._notice: Callable[[str], None] | None = None
        self._mes = make_mes(config, self._name_once)
        self.products = make_product_table(config, self._name_once)
        self._opcua = make_opcua(config)
        self._destinations = make_destinations(config, self._mes)
        self._awake = {name: threading.Event() for name in self._destinations}
        self._threads: list[threading.Thread] = []
        self._closing = False

    def start(self, post: Callable[[Event], None], notice: Callable[[str], None]) -> None:
        self._notice = notice
        early, self._unknown_fields = self._unknown_fields, []
        for name in early:
            self._name_once(name)
        if self.products:
            self.products.on_health = lambda errors: post(Health("products", errors))
        if not self._destinations:
            notice(say("No MES or broker is set: records are kept on this PC only."))
        for name, destination in self._destinations.items():
            arguments = (name, destination, post)
            self._threads.append(
                threading.Thread(target=self._serve, args=arguments, name=name, daemon=True)
            )
            self._threads[-1].start()
        if self._opcua:
            notice(say("OPC UA server: {address}", address=self._config.opcua.url))
            self._opcua.start(self._look, lambda errors: post(Health("opcua/link", errors)))

    def look_up(self, barcode: str) -> Expectation:
        """Any thread may call it. Raises `FaultError`."""
        if fixed := self._config.mes.fixed:
            expectation = fixed.expectation()
        else:
            source = self.products or self._mes
            assert source, "the config has one of the three"
            expectation = source.look_up(barcode)
        simulated = any(each.simulated for each in self._destinations.values())
        return replace(expectation, simulated=True) if simulated else expectation

    def wake(self) -> None:
        """A report has become due."""
        for awake in self._awake.values():
            awake.set()

    def observe(self, record: Record) -> None:
        """Call when a tire's route is known."""
        self._watch.observe(record)
        if self._opcua:
            self._opcua.observe(record)

    def show(self, status: Status) -> None:
        self._status = status

    def close(self) -> None:
        self._closing = True
        self.wake()
        if self.products:
            self.products.close()
        if self._opcua:
            self._opcua.close()
        until_s = clock.now_s() + _STOP_LIMIT_S
        for thread in self._threads:
            thread.join(until_s - clock.now_s())

    def _serve(self, name: str, destination: Destination, post: Callable[[Event], None]) -> None:
        def attend() -> None:
            destination.attend(*self._look())
            if destination.simulated and not self._status.simulated:
                post(Simulated())

        reporter, awake, data_dir = None, self._awake[name], self._config.station.data_dir
        with closing(destination):
            while True:
                awake.clear()
                last = self._closing
                # A station's topic has one session, and a copy of its config would take that over.
                if name == "mqtt" and self._status.stands_back:
                    if last:
                        return
                    awake.wait(_LOOK_AGAIN_S)
                    continue
                # Opened for each batch, because the service may have rebuilt the file meanwhile.
                try:
                    with closing(open_for_writing(data_dir, create=False)) as database:
                        outbox = Outbox(database, name)
                        reporter = reporter or Reporter(outbox, destination, post, attend)
                        reporter.outbox = outbox
                        pause_s = reporter.step(clock.now_s())
                except (InputError, sqlite3.Error):  # The recorder raises the alarm.
                    pause_s = IDLE_S
                if last:
                    return
                awake.wait(pause_s)

    def _look(self) -> tuple[Status, str]:
        status, state = self._watch.now()
        return status, state.name

    def _name_once(self, field: str) -> None:
        with self._naming:
            if field in self._unknown_fields or len(self._unknown_fields) >= _MOST_FIELDS_NAMED:
                return
            self._unknown_fields.append(field)
        if self._notice:
            self._notice(
                say(
                    "'{field}' in the expectations is unknown here, and is not checked.",
                    field=field,
                )
            )
