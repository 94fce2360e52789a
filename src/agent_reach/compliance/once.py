"""Work that many callers want at once is done by the first."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

T = TypeVar("T")


class Once(Generic[T]):
    def __init__(self, most: int) -> None:
        self._values: LRUCache[Hashable, T] = LRUCache(most)
        self._turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def __call__(self, key: Hashable, make: Callable[[], Awaitable[T]]) -> T:
        """If the first fails or is cancelled, the next one tries."""
        async with self._turns.setdefault(key, asyncio.Lock()):
            if key not in self._values:
                self._values[key] = await make()
            return self._values[key]
