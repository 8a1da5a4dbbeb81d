"""What Prometheus scrapes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Histogram, Summary, generate_latest
from prometheus_client.core import GaugeMetricFamily

from linesvc.domain.faults import CATALOGUE
from linesvc.domain.status import Status
from linesvc.domain.values import Reason, Record, Route, Verdict
from linesvc.records.outbox import Backlog
from linesvc.web.state import State

_LATENCY_BUCKETS_S = (0.1, 0.2, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 2, 5)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(
            name: str, about: str, label: str, values: type[Verdict | Reason | Route]
        ) -> Counter:
            made = Counter(f"linesvc_{name}", about, [label], registry=registry)
            for value in values:  # A series that starts at 1 hides its first rise from rate().
                made.labels(value)
            return made

        self._tires = counter("tires", "Tires by verdict", "verdict", Verdict)
        self._reasons = counter("reasons", "Why tires did not pass", "reason", Reason)
        self._routes = counter("routes", "What the PLC did with tires", "route", Route)
        self._latency = Histogram(
            "linesvc_latency_seconds",
            "From the beam to the PLC's acknowledgement",
            buckets=_LATENCY_BUCKETS_S,
            registry=registry,
        )
        self._completeness = Summary(
            "linesvc_mark_completeness_percent",
            "Completeness of the marks on inspected tires",
            ["color", "shape"],
            registry=registry,
        )

    def observe(self, record: Record) -> None:
        self._tires.labels(record.judgment.verdict).inc()
        self._routes.labels(record.route or Route.UNKNOWN).inc()
        for reason in record.judgment.reasons:
            self._reasons.labels(reason).inc()
        if record.latency_ms is not None:
            self._latency.observe(record.latency_ms / 1000)
        if record.findings and record.judgment.verdict is not Verdict.UNINSPECTED:
            for mark in record.findings.marks:
                self._completeness.labels(mark.color, mark.shape).observe(mark.completeness)

    def render(self, status: Status, state: State, backlog: Mapping[str, Backlog] | None) -> bytes:
        return generate_latest(self._registry) + generate_latest(_Gauges(status, state, backlog))


@dataclass(frozen=True)
class _Gauges:
    status: Status
    state: State
    backlog: Mapping[str, Backlog] | None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        status = self.status
        ready = status.ready and self.state is not State.STALE
        yield GaugeMetricFamily("linesvc_ready", "1 while the station can inspect", ready)
        yield GaugeMetricFamily("linesvc_simulated", "1 with a simulated device", status.simulated)
        standing = {alarm.fault for alarm in status.alarms}
        alarms = {fault.code: fault in standing for fault in CATALOGUE}
        queues = (self.backlog or {}).items()
        unsent = {name: queue.waiting + queue.refused for name, queue in queues}
        reports = {
            "waiting": sum(queue.waiting for _, queue in queues),
            "refused": sum(queue.refused for _, queue in queues),
        }
        for name, about, label, values in (
            ("link_up", "1 while a device answers", "device", status.links),
            ("alarm", "1 while an alarm stands", "code", alarms),
            ("outbox_reports", "Unsent reports", "state", {} if self.backlog is None else reports),
            ("unsent_reports", "Unsent reports, by where they are owed", "destination", unsent),
        ):
            gauge = GaugeMetricFamily(f"linesvc_{name}", about, labels=[label])
            for key, value in values.items():
                gauge.add_metric([key], value)
            yield gauge
