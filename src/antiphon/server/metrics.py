"""What the server counts, for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from antiphon.server.protocol import CLOSE_CODES

_SECONDS = 0.01, 0.02, 0.04, 0.06, 0.08, 0.12, 0.16, 0.24, 0.4, 0.5, 1


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.calls = Gauge("antiphon_calls", "Calls in progress", registry=registry)
        self.capacity = Gauge("antiphon_capacity", "The most calls at once", registry=registry)
        self.ended = Counter(
            "antiphon_calls_ended", "Calls ended or refused", ["cause"], registry=registry
        )
        self.frames = Counter("antiphon_frames", "Frames stepped", registry=registry)
        self.dropped = Counter(
            "antiphon_dropped_frames",
            "Frames dropped, by who was behind",
            ["behind"],
            registry=registry,
        )
        self.step = Histogram(
            "antiphon_step_seconds", "One step of a batch", buckets=_SECONDS, registry=registry
        )
        self.lag = Histogram(
            "antiphon_lag_seconds",
            "From a frame's arrival to the end of its step",
            buckets=_SECONDS,
            registry=registry,
        )
        # A series that starts at zero shows its first event as a rise.
        for cause in CLOSE_CODES:
            self.ended.labels(cause)
        for behind in ("server", "client"):
            self.dropped.labels(behind)
