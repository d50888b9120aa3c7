"""Prometheus metrics. No label holds text from a request."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from morphlm.client.address import Endpoint
from morphlm.engine._language_model import Cache
from morphlm_server._gate import Gate
from morphlm_server.catalogue import LATENCY_BOUNDS, Catalogue


@dataclass(eq=False)
class Metrics(Collector):
    catalogue: Catalogue
    gate: Gate
    cache: Cache

    @contextmanager
    def served_at(self, endpoint: Endpoint) -> Iterator[str]:
        """Gives the page's URL."""
        registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(self)
        http, _ = start_http_server(endpoint.port, endpoint.host, registry)
        with http:
            try:
                yield f"http://{replace(endpoint, port=http.server_port)}/metrics"
            finally:
                http.shutdown()

    def collect(self) -> Iterator[Metric]:
        yield from self._requests()
        cache = self.cache
        yield CounterMetricFamily("morphlm_cache_hits", "Lookups that the cache answered.", cache.hits)
        yield CounterMetricFamily("morphlm_cache_misses", "Lookups that missed the cache.", cache.misses)
        yield GaugeMetricFamily("morphlm_cache_bytes", "The size of the cache of scores.", cache.size)
        requests, streams, vocabularies, pulls = self.gate.admitted()
        yield GaugeMetricFamily("morphlm_requests_active", "Requests being answered.", requests)
        yield GaugeMetricFamily("morphlm_streams_open", "Open streams.", streams)
        yield GaugeMetricFamily("morphlm_downloads_active", "Vocabularies and files being sent.", vocabularies + pulls)
        versions = GaugeMetricFamily("morphlm_model_info", "Each model's version.", labels=["model", "version"])
        replacements = CounterMetricFamily("morphlm_replacements", "Changed models.", labels=["model", "result"])
        for name, entry in self.catalogue.entries.items():
            versions.add_metric([name, entry.current.version], 1)
            for result, count in entry.replacements.items():
                replacements.add_metric([name, result], count)
        yield from (versions, replacements)

    def _requests(self) -> Iterator[Metric]:
        outcomes = Counter(self.gate.failures())
        explanation = "From a request's arrival to its answer."
        times = HistogramMetricFamily("morphlm_request_seconds", explanation, labels=["method", "model"])
        for method, model, counts, seconds in self.catalogue.fast_path.latencies():
            outcomes[method, "OK"] += sum(counts)
            buckets = zip([*map(str, LATENCY_BOUNDS), "+Inf"], accumulate(counts), strict=True)
            times.add_metric([method, model], list(buckets), seconds)
        requests = CounterMetricFamily("morphlm_requests", "Requests, by status.", labels=["method", "code"])
        for labels, count in outcomes.items():
            requests.add_metric(labels, count)
        yield from (requests, times)
