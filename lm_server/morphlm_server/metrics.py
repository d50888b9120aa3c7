"""Prometheus metrics. No label holds text from a request."""

import threading
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from morphlm.models import _core
from morphlm_server.catalogue import BOUNDS, Catalogue
from morphlm_server.front import Front, Lane


class Metrics:
    """What a dispatcher counts."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.answered = catalogue.fast_path.count
        self._failures, self._lock = Counter[tuple[str, str]](), threading.Lock()

    def failed(self, method: str, code: str) -> None:
        with self._lock:
            self._failures[method, code] += 1

    def failures(self) -> Counter[tuple[str, str]]:
        with self._lock:
            return self._failures.copy()


class Page(Collector):
    def __init__(self, metrics: Metrics, catalogue: Catalogue, front: Front, cache: _core.Cache) -> None:
        self._metrics, self._catalogue, self._front, self._cache = metrics, catalogue, front, cache
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        yield from self._requests()
        cache, fast_path, admitted = self._cache, self._catalogue.fast_path, self._front.admitted
        yield CounterMetricFamily("morphlm_cache_hits", "Normalisers found in the cache.", cache.hits + fast_path.hits)
        yield CounterMetricFamily("morphlm_cache_misses", "Normalisers computed.", cache.misses + fast_path.misses)
        yield GaugeMetricFamily("morphlm_cache_bytes", "The size of the normaliser cache.", cache.size)
        yield GaugeMetricFamily("morphlm_requests_active", "Requests being answered.", admitted(Lane.REQUEST))
        yield GaugeMetricFamily("morphlm_streams_open", "Open streams.", admitted(Lane.STREAM))
        downloads = admitted(Lane.VOCABULARY) + admitted(Lane.PULL)
        yield GaugeMetricFamily("morphlm_downloads_active", "Vocabularies and files being sent.", downloads)
        versions = GaugeMetricFamily("morphlm_model_info", "Each model's version.", labels=["model", "version"])
        replacements = CounterMetricFamily("morphlm_replacements", "Changed models.", labels=["model", "result"])
        for name, entry in self._catalogue.entries.items():
            versions.add_metric([name, entry.current.version], 1)
            for result, count in entry.replacements.items():
                replacements.add_metric([name, result], count)
        yield from (versions, replacements)

    def _requests(self) -> Iterator[Metric]:
        outcomes = self._metrics.failures()
        for method, code, count in self._front.failures():
            outcomes[method, code] += count
        explanation = "From a request's arrival to its answer."
        times = HistogramMetricFamily("morphlm_request_seconds", explanation, labels=["method", "model"])
        for method, model, counts, seconds in self._catalogue.fast_path.times():
            outcomes[method, "OK"] += sum(counts)
            buckets = zip([*map(str, BOUNDS), "+Inf"], accumulate(counts), strict=True)
            times.add_metric([method, model], list(buckets), seconds)
        requests = CounterMetricFamily("morphlm_requests", "Requests, by status.", labels=["method", "code"])
        for labels, count in outcomes.items():
            requests.add_metric(labels, count)
        yield from (requests, times)
