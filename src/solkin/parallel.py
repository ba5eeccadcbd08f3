"""Runs one job over a stream of batches, on several processes where that pays."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, Generic, Self, TypeVar

from solkin.errors import SolkinError

Item = TypeVar("Item")
Result = TypeVar("Result")

# A spawned process imports the caller's main module again, which breaks scripts that have no main guard.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_MOST_PROCESSES = 8
_BATCHES_WORTH_A_POOL = 3

_worker_job: Callable[[Any], Any]


def processors() -> int:
    """How many processes are worth running here."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(count, _MOST_PROCESSES)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsing makes millions of objects and no cycles, so the cycle collector would only cost time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Pool(Generic[Item, Result]):
    """Maps `job` over items in order, with few of them in memory. Processes start only once there is enough work.

    `processes=None` uses every processor where processes can be forked, and stays in this process elsewhere.
    """

    def __init__(self, job: Callable[[Item], Result], processes: int | None = None) -> None:
        self._job = job
        self._processes = processes or (processors() if _START_METHOD == "fork" else 1)
        self._executor: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)

    def map(self, items: Iterable[Item]) -> Iterator[Result]:
        stream = iter(items)
        head = list(islice(stream, _BATCHES_WORTH_A_POOL))
        if self._processes == 1 or len(head) < _BATCHES_WORTH_A_POOL:
            return map(self._job, chain(head, stream))
        return self._map_in_processes(chain(head, stream))

    def _map_in_processes(self, items: Iterable[Item]) -> Iterator[Result]:
        import multiprocessing
        from concurrent.futures import Future
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        if multiprocessing.current_process().daemon:  # the worker of someone else's pool may not have children
            yield from map(self._job, items)
            return
        if not self._executor:
            context = multiprocessing.get_context(_START_METHOD)
            self._executor = ProcessPoolExecutor(self._processes, context, _start_worker, (self._job,))
        running: deque[Future[Result]] = deque()
        try:
            for item in items:
                running.append(self._executor.submit(_run, item))
                if len(running) > 4 * self._processes:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except BrokenProcessPool:
            raise SolkinError("a worker process was killed, perhaps for lack of memory; try --jobs 1") from None


def _start_worker(job: Callable[[Any], Any]) -> None:
    from threadpoolctl import threadpool_limits

    global _worker_job
    _worker_job = job
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)


def _run(item: Any) -> Any:
    return _worker_job(item)
