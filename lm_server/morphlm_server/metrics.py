"""Prometheus metrics. No label holds text from a request."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from morphlm.models import _core
from morphlm_server.catalogue import Catalogue
from morphlm_server.gate import Gate

_SECONDS = [step * 10.0**power for power in range(-4, 2) for step in (1, 2.5, 5)]


class Metrics(Collector):
    def __init__(self, catalogue: Catalogue, gate: Gate, cache: _core.Cache) -> None:
        self._catalogue, self._gate, self._cache = catalogue, gate, cache
        self.registry = registry = CollectorRegistry()
        self._requests = Counter("morphlm_requests", "Requests, by status.", ["method", "code"], registry=registry)
        self._seconds = Histogram(
            "morphlm_request_seconds",
            "From a request's arrival to its answer.",
            ["method", "model"],
            registry=registry,
            buckets=[round(seconds, 5) for seconds in _SECONDS],
        )
        self._series: dict[tuple[str, str], tuple[Counter, Histogram]] = {}
        ProcessCollector(registry=registry)
        registry.register(self)

    def answered(self, method: str, model: str, seconds: float) -> None:
        if (key := (method, model)) not in self._series:  # `labels` costs more than the counting
            self._series[key] = self._requests.labels(method, "OK"), self._seconds.labels(method, model)
        requests, times = self._series[key]
        requests.inc()
        times.observe(seconds)

    def failed(self, method: str, code: str) -> None:
        self._requests.labels(method, code).inc()

    def collect(self) -> Iterator[Metric]:
        yield CounterMetricFamily("morphlm_cache_hits", "Normalisers found in the cache.", self._cache.hits)
        yield CounterMetricFamily("morphlm_cache_misses", "Normalisers computed.", self._cache.misses)
        yield GaugeMetricFamily("morphlm_cache_bytes", "The size of the normaliser cache.", self._cache.size)
        yield GaugeMetricFamily("morphlm_requests_active", "Requests being answered.", len(self._gate.requests))
        yield GaugeMetricFamily("morphlm_streams_open", "Open streams.", len(self._gate.streams))
        versions = GaugeMetricFamily("morphlm_model_info", "Each model's version.", labels=["model", "version"])
        replacements = CounterMetricFamily("morphlm_replacements", "Changed models.", labels=["model", "result"])
        for name, entry in self._catalogue.entries.items():
            versions.add_metric([name, entry.current.version], 1)
            for result, count in entry.replacements.items():
                replacements.add_metric([name, result], count)
        yield from (versions, replacements)
