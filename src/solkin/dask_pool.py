"""Runs the jobs of the local pool on a Dask cluster."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any, TypeVar

from solkin.errors import SolkinError, extra_needed
from solkin.parallel import collector_paused, in_order

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 15
NO_WORKER_SECONDS = 120
_LOOK_SECONDS = 1


class DaskPool:
    """The scheduler runs a lost worker's tasks again, so a job must not depend on what a worker did before."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise extra_needed("--scheduler", "dask") from None
        self._address = address
        self._version = version("solkin")
        self._threads, self._looked, self._staffed = 0, -float("inf"), time.monotonic()
        try:
            self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise SolkinError(f"no Dask scheduler answers at {address}: {error}") from None

    def close(self) -> None:
        self._client.close()

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        # Bound into the function, the data is not searched for Dask's own keys.
        tasks = (self._client.submit(partial(_run, self._version, job, item), pure=False) for item in items)
        try:
            yield from in_order(tasks, self._result, lambda: 4 * max(self._working(), 1))
        except SolkinError:
            raise
        except Exception as error:
            if not type(error).__module__.startswith("distributed") and not isinstance(error, ImportError):
                raise
            raise SolkinError(f"the Dask cluster at {self._address} failed: {error}") from None

    def _result(self, task: Any) -> Any:
        while not task.done():
            with suppress(TimeoutError):
                return task.result(timeout=_LOOK_SECONDS)
            if not self._working() and time.monotonic() - self._staffed > NO_WORKER_SECONDS:
                raise SolkinError(f"the scheduler at {self._address} has had no worker for {NO_WORKER_SECONDS} s")
        return task.result()

    def _working(self) -> int:
        """How many threads the cluster has."""
        if (now := time.monotonic()) - self._looked > _LOOK_SECONDS:
            self._threads, self._looked = sum(self._client.nthreads().values()), now
            self._staffed = now if self._threads else self._staffed
        return self._threads


def _run(wanted: str, job: Callable[[Item], Result], item: Item) -> Result:
    if (own := version("solkin")) != wanted:
        raise SolkinError(f"a Dask worker has solkin {own}, and this machine {wanted}")
    with collector_paused():
        return job(item)
