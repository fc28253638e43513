"""Iterates over the events of a trace."""

from collections.abc import Callable, Iterator

import numpy as np

from _schlieren import native

from ._observer import Observer
from ._store import Memory
from .errors import CaseError
from .result import Result
from .table import Table


class Event:
    """One event of a trace. Events count from 0."""

    def __init__(self, number: int, hits: Table | None, channels: Table | None) -> None:
        self.number, self._hits, self._channels = number, hits, channels

    @property
    def hits(self) -> Table:
        """Its detected photons."""
        if self._hits is None:
            raise CaseError("the case keeps no hits; see `light.output.hits`", "light.output.hits")
        return self._hits

    @property
    def channels(self) -> Table:
        """Its hit channels."""
        if self._channels is None:
            raise CaseError("the case keeps no channels; see `light.daq`", "light.daq")
        return self._channels

    def __repr__(self) -> str:
        return f"<Event {self.number}>"


class Events(Iterator[Event]):
    """The events of a trace in order, those without a hit too. Only some are in memory at once."""

    def __init__(
        self, engine: native.Engine, progress: bool | None, is_current: Callable[[], bool]
    ) -> None:
        self._engine, self._progress, self._is_current = engine, progress, is_current
        self._waiting: Iterator[Event] = iter(())
        self._result: Result | None = None
        self._is_broken = False

    def __next__(self) -> Event:
        event = next(self._waiting, None)
        if event is None and self._result is None:
            self._fetch()
            event = next(self._waiting, None)
        if event is None:
            raise StopIteration
        return event

    @property
    def result(self) -> Result:
        """The summary, the histogram and all else but the hits, after the last event."""
        if self._result is None:
            raise CaseError("the result is there only when all events have been taken")
        return self._result

    def _fetch(self) -> None:
        if self._is_broken or not self._is_current():
            raise CaseError("an error, Ctrl-C or another trace has ended these events")
        # An exception may come after the library has handed over some events, which are then lost.
        self._is_broken = True
        with Observer(self._progress) as observer:
            if block := self._engine.next_events(observer):
                first, end, files = block
                tables = (files.get(name) for name in ("hits.parquet", "channels.parquet"))
                self._waiting = split(
                    range(first, end), *(Table(own) if own else None for own in tables)
                )
            else:
                self._result = Result(Memory(*self._engine.finish_events(observer)))
        self._is_broken = False


def split(numbers: range, *tables: Table | None) -> Iterator[Event]:
    bounds = np.arange(numbers.start, numbers.stop + 1)
    starts: list[list[int]] = [
        [] if own is None else own["event"].searchsorted(bounds).tolist() for own in tables
    ]
    for n, number in enumerate(numbers):
        parts = zip(tables, starts, strict=True)
        yield Event(number, *(None if own is None else own[at[n] : at[n + 1]] for own, at in parts))
