"""The models of a server by name, each replaced when its files change."""

import logging
import re
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from weakref import WeakValueDictionary

import grpc

from morphlm.client.protocol import MAX_BATCH
from morphlm.cores import usable_cores
from morphlm.engine._language_model import Cache
from morphlm.errors import ModelError, MorphlmError, quote
from morphlm_server._fast_path import FastPath
from morphlm_server.refusal import Refusal
from morphlm_server.snapshot import Part, Snapshot, SnapshotLoader, Stamps, stamp_of

log = logging.getLogger(__name__)

NAME = re.compile(r"\w[\w.-]{0,99}")
RETIRED_SECONDS = 60
LATENCY_BOUNDS = [round(step * 10.0**power, 5) for power in range(-4, 2) for step in (1, 2.5, 5)]  # in seconds


class HostedModel:
    """Requests read `current` and `retired` without a lock, and keep the snapshot that they got to the end."""

    def __init__(self, name: str, source: str, new_loader: Callable[[], SnapshotLoader], fast_path: FastPath) -> None:
        self._name, self._source, self._new_loader, self._fast_path = name, source, new_loader, fast_path
        self._retired_at = 0.0
        self.replacements = {"loaded": 0, "refused": 0}
        self._offer(self._load(), None)
        log.info("%s: version %s, from %s", name, self.current.version, source)

    def _offer(self, current: Snapshot, retired: Snapshot | None) -> None:
        self.retired = retired
        self.current = current
        self._fast_path.offer(current, retired or current)

    def _load(self) -> Snapshot:
        loader = self._new_loader()
        self._loaded_from = loader.stamps
        self._last_seen: Stamps = {}
        return loader.snapshot(self._name, self._source)

    def reload_if_changed(self) -> None:
        """Reload if the files have changed, and have been still since the last look."""
        if self.retired and time.monotonic() - self._retired_at > RETIRED_SECONDS:
            self._offer(self.current, None)
        before = self._last_seen
        self._last_seen = {source: stamp_of(*source) for source in self._loaded_from}
        if self._last_seen == before and self._last_seen != self._loaded_from:
            self.reload()

    def reload(self) -> None:
        try:
            new = self._load()
            settings = self.current.backend.settings  # by which clients prepare their text
            if not new.backend.settings.can_replace(settings):
                raise ModelError(f"{self._source}: has other text settings, so it needs a restart or another name")
        except Exception as error:  # whatever is wrong with the new model, the old one goes on
            self.replacements["refused"] += 1
            log.warning("%s: keeping version %s: %s", self._name, self.current.version, str(error) or repr(error))
            return
        old = self.current
        if new.version != old.version:
            self._retired_at = time.monotonic()
            self._offer(new, old)
            self.replacements["loaded"] += 1
            log.info("%s: version %s replaces %s", self._name, new.version, old.version)


class Catalogue:
    def __init__(self, sources: Mapping[str, str], cache: Cache) -> None:
        if not sources:
            raise MorphlmError("a server needs at least one model")
        for name in sources:
            if not NAME.fullmatch(name):
                raise MorphlmError(f"{quote(name)} cannot name a model. Use up to 100 letters, digits, _, . and -.")
        new_loader = partial(SnapshotLoader, cache, WeakValueDictionary[str, Part]())
        self._only = next(iter(sources)) if len(sources) == 1 else ""
        self.fast_path = FastPath(usable_cores(), MAX_BATCH, LATENCY_BOUNDS)
        self.entries = {name: HostedModel(name, source, new_loader, self.fast_path) for name, source in sources.items()}
        self._loading = threading.Lock()

    def find(self, name: str, version: str) -> Snapshot:
        if (entry := self.entries.get(name or self._only)) is None:
            known = f"The server has {', '.join(self.entries)}"[:300]
            if name:
                raise Refusal(grpc.StatusCode.NOT_FOUND, f"no model is named {quote(name)}. {known}.")
            raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, f"name a model. {known}.")
        current, retired = entry.current, entry.retired
        return retired if retired and retired.version == version else current

    def refresh(self, at_once: bool = False) -> None:
        with self._loading:
            for entry in self.entries.values():
                if at_once:
                    entry.reload()
                else:
                    entry.reload_if_changed()
