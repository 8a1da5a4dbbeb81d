"""The tables for evidence and the status page."""

from pydantic import PositiveFloat

from linesvc.config.fields import Host
from linesvc.section import Section


class EvidenceConfig(Section):
    max_age_days: PositiveFloat = 365
    max_size_gb: PositiveFloat = 200
    min_free_gb: PositiveFloat = 2


class WebConfig(Section):
    enabled: bool = True
    host: Host = "127.0.0.1"
    port: int = 8080
