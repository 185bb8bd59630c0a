"""A server's metrics for Prometheus, and the HTTP port that serves them and a health check.

No label holds anything that a player chose.
"""

import errno
import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from http import HTTPStatus

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from wingmirror.engine.runtime.host import Host
from wingmirror.engine.sim.time import DT
from wingmirror.engine.transport.invite import join_host_port
from wingmirror.errors import WingmirrorError
from wingmirror.ops.main_thread_queue import MainThreadQueue, NotDoneError
from wingmirror.ops.web import HttpRequest, HttpResponse, WebServer

# The format that `generate_latest` writes.
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
# These are in seconds. One edge is the tick's own length, so that overruns can be counted exactly.
_TICK_BUCKETS = (0.001, 0.002, 0.004, 0.008, 0.012, DT, 2 * DT, 0.1, 0.5)
_PLAYER_STATES = ("loading", "playing", "away")
# Each key is the field of `Counters` that the metric comes from.
_TOTALS = {
    "dropped_ticks": "Ticks that were given up, to keep from falling behind.",
    "bytes_in": "Bytes received, with IP and UDP headers.",
    "bytes_out": "Bytes sent, with IP and UDP headers.",
    "packets_in": "UDP packets received.",
    "packets_out": "UDP packets sent.",
    "stray_packets": "Packets that belonged to no connection.",
    "retries": "Handshakes that were asked to prove their address.",
    "inputs_read": "Input packets read.",
    "inputs_lost": "Input packets that never came.",
    "late_inputs": "Ticks for which a player's input had not come in time.",
    "snapshots_sent": "Snapshots sent.",
    "snapshots_acked": "Snapshots that a client acknowledged.",
    "snapshots_lost": "Snapshots that a client never acknowledged.",
    "joins": "Players who joined.",
    "resumes": "Players who came back to their character.",
    "leaves": "Players who left.",
    "faults": "Clients that were dropped because handling them raised an error.",
}
_GAUGES = {
    "connections": "QUIC connections.",
    "pending": "QUIC connections that are still in their handshake.",
    "ambient_share": "The share of ambient life that is kept: below 1 under overload.",
}

# Gathering walks the whole world between two ticks, so requests within this time share one answer.
FRESH_SECONDS = 0.5

_STALLED = HttpResponse(HTTPStatus.SERVICE_UNAVAILABLE, b"not ticking\n")

log = logging.getLogger("wingmirror.ops")


class Metrics(Collector):
    """Gathers a host's metrics. Use it only between ticks."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        if (pid := host.quic_pid) is not None:
            ProcessCollector("wingmirror_quic", lambda: pid, registry=self._registry)
        self._tick_seconds = Histogram(
            "wingmirror_tick_seconds",
            "CPU time of a tick, from receiving to sending, less that of a QUIC process.",
            buckets=_TICK_BUCKETS,
            registry=self._registry,
        )

    def count_ticks(self) -> None:
        """Move the costs of the latest ticks from the host into the histogram."""
        costs = self._host.tick_costs
        while costs:
            self._tick_seconds.observe(costs.popleft())

    def text(self) -> bytes:
        """Return all the metrics in Prometheus's text format."""
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        host = self._host
        counters, players, modes = host.counters(), host.players(), host.world.counts()
        for name, meaning in _TOTALS.items():
            yield CounterMetricFamily(f"wingmirror_{name}", meaning, getattr(counters, name))
        for name, meaning in _GAUGES.items():
            yield GaugeMetricFamily(f"wingmirror_{name}", meaning, getattr(counters, name))
        states = Counter[str](player.state for player in players)
        yield _with_labels(
            GaugeMetricFamily("wingmirror_players", "Players with a place.", labels=["state"]),
            {state: states[state] for state in _PLAYER_STATES},
        )
        yield GaugeMetricFamily(
            "wingmirror_max_players", "Places.", host.server.settings.max_players
        )
        yield GaugeMetricFamily(
            "wingmirror_save_failing",
            "1 while the save cannot be written.",
            int(host.save_problem is not None),
        )
        yield GaugeMetricFamily(
            "wingmirror_throttled_players",
            "Players whose snapshots are cut down to fit their link.",
            sum(player.throttled for player in players),
        )
        yield _with_labels(
            GaugeMetricFamily(
                "wingmirror_bodies",
                "Entities: simulated ones and proxies are awake.",
                labels=["mode"],
            ),
            modes,
        )
        yield _with_labels(
            CounterMetricFamily(
                "wingmirror_system_seconds", "Time in each part of the tick.", labels=["system"]
            ),
            host.system_seconds,
        )
        yield _with_labels(
            CounterMetricFamily("wingmirror_refusals", "Callers turned away.", labels=["reason"]),
            counters.refusals,
        )


def _with_labels(
    family: GaugeMetricFamily | CounterMetricFamily, values: Mapping[str, float]
) -> Metric:
    for label, value in values.items():
        family.add_metric([label], value)
    return family


class MetricsServer:
    """Serves `/metrics` and `/health` from threads of its own."""

    def __init__(
        self,
        metrics: Metrics,
        main_thread: MainThreadQueue,
        host: str,
        port: int | None,
        game_port: int,
    ) -> None:
        """Listen on `port`, or with None on the TCP port that has the game's number.

        No other server on the machine has that number. If another program does, a free port is
        used.
        """
        self._metrics, self._main_thread = metrics, main_thread
        self._gathering = threading.Lock()
        self._text, self._stale_at = b"", 0.0
        routes = {"GET /metrics": self._get_metrics, "GET /health": self._get_health}
        try:
            try:
                self._web = WebServer(host, game_port if port is None else port, routes)
            except OSError as error:
                if port is not None or error.errno not in (errno.EADDRINUSE, errno.EACCES):
                    raise
                log.warning(
                    "TCP port %d is taken, so the metrics are on another",
                    game_port,
                    extra={"event": "metrics_moved"},
                )
                self._web = WebServer(host, 0, routes)
        except OSError as error:
            raise WingmirrorError(
                f"Cannot serve metrics on {join_host_port(host, port or game_port)}: "
                f"{error.strerror}. Change --metrics-host or --metrics-port, or add --no-metrics."
            ) from error
        self.url = f"http://{join_host_port(host, self._web.port)}/metrics"

    def close(self) -> None:
        self._web.close()

    def _get_health(self, _: HttpRequest) -> HttpResponse:
        return HttpResponse(HTTPStatus.OK, b"ok\n") if self._main_thread.ticking else _STALLED

    def _get_metrics(self, _: HttpRequest) -> HttpResponse:
        with self._gathering:
            if time.perf_counter() >= self._stale_at:
                try:
                    self._text = self._main_thread.call(self._metrics.text)
                except NotDoneError as error:
                    return HttpResponse(HTTPStatus.SERVICE_UNAVAILABLE, f"{error}\n".encode())
                self._stale_at = time.perf_counter() + FRESH_SECONDS
            return HttpResponse(HTTPStatus.OK, self._text, CONTENT_TYPE)
