"""Values and modules that are made only when they are first asked for."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

_MOST_REMEMBERED = 200_000


def importer(package: str, **homes: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, for names in its modules, so that no command pays for another's libraries."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find


class _Memo(dict[str, Value]):
    def __init__(self, compute: Callable[[str], Value]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> Value:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        self[word] = value = self._compute(word)
        return value


def by_word(compute: Callable[[str], Value]) -> Callable[[str], Value]:
    """`functools.lru_cache` for what is asked of every word: a known one costs only a lookup in a dict."""
    return _Memo(compute).__getitem__


class lazy(Generic[Value]):
    """`functools.cached_property` without the lock that Python 3.11 takes, which costs more than many properties do."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = self._compute(instance)
        setattr(instance, self._name, value)
        return value
