"""Runs one job over a stream of batches, on several processes where that pays."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, Generic, Self, TypeVar

from solkin.errors import SolkinError

Item = TypeVar("Item")
Result = TypeVar("Result")
Task = TypeVar("Task")
Progress = Callable[[int, int], None]
"""Is told how much is done, and of how much."""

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


def noted(items: Iterable[Item], waiting: deque[Item]) -> Iterator[Item]:
    """Appends each item to `waiting` as it is drawn, so that it can be put beside its result."""
    for item in items:
        waiting.append(item)
        yield item


def in_order(tasks: Iterable[Task], result_of: Callable[[Task], Result], ahead: Callable[[], int]) -> Iterator[Result]:
    """Drawing a task starts it. No more than `ahead()` are started beyond the one that is waited for."""
    running: deque[Task] = deque()
    for task in tasks:
        running.append(task)
        while len(running) > ahead():
            yield result_of(running.popleft())
    while running:
        yield result_of(running.popleft())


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
        try:
            tasks = (self._executor.submit(_run, item) for item in items)
            yield from in_order(tasks, Future.result, lambda: 4 * self._processes)
        except BrokenProcessPool:
            raise SolkinError("a worker process was killed, perhaps for lack of memory; try --jobs 1") from None


def _start_worker(job: Callable[[Any], Any]) -> None:
    from threadpoolctl import threadpool_limits

    global _worker_job
    _worker_job = job
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The workers of a process that was killed would otherwise wait for work for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any) -> Any:
    return _worker_job(item)
